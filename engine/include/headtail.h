/*
 * libheadtail: text in, nested entities out.
 *
 * Open a model, start an engine on it, then either call ht_engine_tag for one record at a time, or keep the
 * engine busy with ht_engine_submit and ht_engine_poll. The library never touches the network, never
 * writes to the terminal and never ends the process.
 *
 * A function that can fail returns false or NULL and fills the ht_error that it was given, if any.
 * Text is UTF-8 with a length; a NUL in it is a character like any other. Every _free accepts NULL.
 *
 * A struct that starts with `size` may gain fields at its end: set `size` to its sizeof, and the library uses only
 * the fields that you were compiled with. Every other struct keeps its layout for ever.
 */
#ifndef HEADTAIL_H
#define HEADTAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HT_API __attribute__((visibility("default")))

/* This header's version. HT_VERSION_NUMBER is for #if: 1.2.3 is 10203. */
#define HT_VERSION_MAJOR 0
#define HT_VERSION_MINOR 2
#define HT_VERSION_PATCH 0
#define HT_VERSION_NUMBER (HT_VERSION_MAJOR * 10000 + HT_VERSION_MINOR * 100 + HT_VERSION_PATCH)

/* The version of the library that is running, "MAJOR.MINOR.PATCH". */
HT_API const char *ht_version(void);

/* ---- Errors ---- */

typedef enum {
    HT_OK,
    HT_ERROR_USAGE,      /* The call or its options are wrong: fix the caller. */
    HT_ERROR_MODEL,      /* The model folder is missing, damaged or of an unknown kind. */
    HT_ERROR_DEVICE,     /* The device is absent or has failed. The record is not at fault; free the engine. */
    HT_ERROR_MEMORY,     /* Out of memory. The record is not at fault. */
    HT_ERROR_ENCODING,   /* The record is not UTF-8. */
    HT_ERROR_TOO_LARGE,  /* The record's result would pass a limit. */
    HT_ERROR_NUMERIC,    /* The model gave no finite scores for this record, in fp32 either. */
    HT_ERROR_CANCELLED,  /* The record's lane was cancelled. */
    HT_ERROR_DICTIONARY, /* A dictionary is missing or damaged, or cannot be written. Since 0.2. */
} ht_status;

typedef struct {
    ht_status status;
    char message[512]; /* One line that a user can act on. It never holds a record's text. */
} ht_error;

/* ---- Models ---- */

typedef struct ht_model ht_model;

typedef enum {
    HT_DECODER_AUTO, /* The model's default. */
    HT_DECODER_HTLINKER,
    HT_DECODER_HIT,
    HT_DECODER_BOTH,
    HT_DECODER_BIO, /* The only decoder of a flat model. */
} ht_decoder;

typedef struct {
    const char *name, *description;
    const char *const *types;
    size_t type_count;
    bool has_htlinker, has_hit;
    ht_decoder default_decoder;
    int layers, hidden, intermediate;
    int max_pieces; /* A longer sentence runs in windows. */
    /* The encoder that a model of adapters needs. base_id is NULL for a complete model. */
    const char *base_id, *base_revision, *base_sha256;
    uint64_t base_bytes;
    bool needs_base; /* The folder does not hold that encoder: call ht_model_set_base. */
} ht_model_info;

/* Reads a folder's description and checks its files' headers. Weights are read by ht_engine_new. */
HT_API ht_model *ht_model_open(const char *folder, ht_error *error);
HT_API void ht_model_free(ht_model *model);

/* Owned by the model. */
HT_API const ht_model_info *ht_model_describe(const ht_model *model);

/* Names the base encoder's model.safetensors. Its size is checked here; its SHA-256 is for whoever fetched it. */
HT_API bool ht_model_set_base(ht_model *model, const char *path, ht_error *error);

/* The SHA-256 of the base encoder's tokenizer.json, if the model uses that in place of a tokenizer of its own, or NULL.
 * ht_model_set_base takes that file from beside the weights. If it is elsewhere, name it first; its SHA-256 is checked.
 * Since 0.2. */
HT_API const char *ht_model_base_tokenizer(const ht_model *model);
HT_API bool ht_model_set_base_tokenizer(ht_model *model, const char *path, ht_error *error);

/* Checks all of a folder but its weights, so that a model which cannot run is refused before they are fetched.
 * Since 0.2. */
HT_API bool ht_model_check(const char *folder, ht_error *error);

/* "NAME@HASH", owned by the model. The first call reads the weights. Any thread may call it. */
HT_API const char *ht_model_id(ht_model *model, ht_error *error);

/* ---- Records and results ---- */

typedef struct {
    const char *data;
    size_t length;
} ht_string;

typedef enum { HT_OFFSETS_CODEPOINTS, HT_OFFSETS_UTF8, HT_OFFSETS_UTF16 } ht_offsets;
typedef enum {
    HT_MARKUP_NONE,
    HT_MARKUP_HTML,
    HT_MARKUP_ESCAPED_HTML, /* HTML that was escaped once more, as in RSS. Since 0.2. */
} ht_markup;
typedef enum { HT_NEWLINES_WRAP, HT_NEWLINES_BREAK } ht_newlines;

/* Zero is the default of every field. */
typedef struct {
    const ht_string *parts; /* The fields of raw text, or the tokens of one sentence. */
    size_t part_count;
    bool tokens; /* The parts are tokens. Joined by single spaces, they make field 0. */
    ht_offsets offsets;
    ht_markup markup;
    ht_newlines newlines;
    /* Work stops with HT_ERROR_TOO_LARGE once the entities' texts and names, with entity_bytes more for each,
     * pass max_result_bytes. 0: no limit. */
    size_t max_result_bytes, entity_bytes;
    /* Also return every span that the decoders can score, for analysis. Costs words² for each sentence. */
    bool trace;
    void *context; /* Comes back in the result. */
} ht_record;

/* More about how to read a record. Zero is the default of every field but `size`. Since 0.2. */
typedef struct {
    size_t size;
    const char *const *skip; /* The names of elements of marked-up text to leave out, with their content. */
    size_t skip_count;
} ht_record_options;

typedef struct {
    const char *type; /* Owned by the model. */
    ht_string text;   /* Exactly field[start:end]. */
    ht_string name;   /* As a reader sees it: no markup or invisible characters, and single spaces. */
    uint32_t field;
    uint32_t start, end;            /* In the record's offset unit; the end is exclusive. */
    uint32_t byte_start, byte_end;  /* The same in bytes. */
    int32_t token_start, token_end; /* The sender's tokens that cover it, or -1 for raw text. */
    uint32_t sentence;
    float score;
    int32_t parent; /* The shortest longer entity that contains this one, or -1. */
    uint32_t depth;
} ht_entity;

typedef struct {
    uint32_t field;
    uint32_t start, end; /* In the record's offset unit. */
} ht_sentence;

/* One span and type as one decoder scored it, before any threshold. */
typedef struct {
    const char *decoder; /* Its name in the model. */
    ht_decoder kind;
    const char *type;
    uint32_t field, sentence;
    uint32_t head, tail; /* The first and the last word, counted within the sentence. */
    uint32_t byte_start, byte_end;
    float gate_logit; /* Of the head (HTLinker) or the pair (HIT). */
    float logit;      /* The tail's logit (HTLinker), or the log of the type's probability (HIT, BIO). */
    float score;      /* The two together. */
    bool gate_open;   /* gate_logit passes the decoder's gate. */
    bool connected;   /* HIT tagged every gap within the span as inside. Always true for the others. */
    bool above_threshold;
} ht_trace;

/* Everything in a result belongs to it, but for the strings that say otherwise. Keep the model until it is freed. */
typedef struct {
    void *context;
    uint64_t lane;
    ht_error error; /* Unless its status is HT_OK, the lists are empty. */
    const ht_string *fields;
    size_t field_count;
    const ht_entity *entities; /* By field, start, longest first, then score and type. */
    size_t entity_count;
    const ht_sentence *sentences;
    size_t sentence_count;
    const ht_trace *traces;
    size_t trace_count;
} ht_result;

HT_API void ht_result_free(ht_result *result);

/* A result's lists, one item at a time. NULL past the last. What later versions add to an item comes from further
 * functions of the result and the same index. Since 0.2. */
HT_API const ht_entity *ht_result_entity(const ht_result *result, size_t index);
HT_API const ht_sentence *ht_result_sentence(const ht_result *result, size_t index);
HT_API const ht_trace *ht_result_trace(const ht_result *result, size_t index);

/* Whether raw text seems to hold HTML or XML. Looks at the first few kilobytes only. */
HT_API bool ht_looks_like_markup(ht_string text);

/* The same for HTML that was escaped once more, which needs HT_MARKUP_ESCAPED_HTML. Since 0.2. */
HT_API bool ht_looks_like_escaped_markup(ht_string text);

/* Whether a record's fields seem to be in another language than English. Looks at their first lines only. Since 0.2. */
HT_API bool ht_looks_like_other_language(const ht_string *fields, size_t count);

/* A field of marked-up text as a reader sees it, with blank lines between its blocks. Its `data` is NULL if the record
 * was not read as markup, or has no such field. Since 0.2. */
HT_API ht_string ht_result_plain_text(const ht_result *result, size_t field);

/* Where a byte offset into such a field, such as an entity's byte_start or byte_end, lies in that text. Since 0.2. */
HT_API size_t ht_result_plain_offset(const ht_result *result, size_t field, size_t byte);

/* ---- The engine ---- */

typedef struct ht_engine ht_engine;

typedef enum {
    HT_PRECISION_AUTO,
    HT_PRECISION_FP32,
    HT_PRECISION_BF16,
    HT_PRECISION_FP16,
    HT_PRECISION_INT8
} ht_precision;

/* Zero is the default of every field. Nothing that it points to is needed after ht_engine_new. */
typedef struct {
    const char *device; /* "auto", "cpu", "cuda", "cuda:N", or "reference", the slow plain code. */
    ht_precision precision;
    ht_decoder decoder;
    int threads;              /* 0: as many as affinity and the cgroup's quota allow. */
    int batch_pieces;         /* 0: what suits the device. */
    float threshold;          /* In place of the model's own. */
    float min_score;          /* Drops entities below it, before nesting. */
    const char *const *types; /* Keeps only these, before nesting. */
    size_t type_count;
    const char *module; /* The path of a back end's module to load in place of the device's own. */
} ht_engine_options;

/* All that can be set for an engine. Zero is the default of every field but `size`. Since 0.2. */
typedef struct {
    size_t size;
    ht_engine_options options;
    bool outermost;       /* Keeps only the entities that lie in no other. */
    bool time_algorithms; /* On a GPU, times cuBLASLt's first few algorithms at start and takes the fastest. */
    /* Memory for what the model found in recent sentences, so that it need not run again on the same pieces. Results
     * are the same as without it. 0: no cache. */
    size_t cache_bytes;
} ht_engine_config;

typedef struct {
    const char *model;  /* "NAME@HASH". A `threshold` in the options gives another hash than the model's. */
    const char *device; /* In words: "CPU (avx512-vnni)" */
    const char *reason; /* Why that one. */
    bool gpu;
    ht_precision precision;
    ht_decoder decoder;
    int threads;
    int batch_pieces; /* The size that batches reach under load. */
} ht_engine_info;

/* Totals since the start. */
typedef struct {
    uint64_t records, sentences, pieces;
    uint64_t batches; /* Finished ones: if this stands still while `pending` is not 0, the engine is stuck. */
    uint64_t pending; /* Records submitted and not yet finished. */
    double prepare_seconds, model_seconds, nest_seconds;
} ht_engine_stats;

/* The same totals, and those that came later. Since 0.2. */
typedef struct {
    size_t size;
    uint64_t records, sentences, pieces, batches, pending;
    double prepare_seconds, model_seconds, nest_seconds;
    uint64_t nan_batches; /* Batches in which the device gave a NaN or an infinity, each of which was then run again. */
    /* Sentences, or windows of long ones, that the cache answered and that it did not. `pieces` and `batches` count
     * only what the model ran, so with a cache the engine is stuck only if `cache_hits` stands still too. */
    uint64_t cache_hits, cache_misses;
    uint64_t cache_bytes; /* In use now. */
} ht_engine_metrics;

/* Loads the weights, warms the device and starts the threads, which block all signals.
 * The model must outlive the engine, and several engines may share it. Every ht_engine call but _free may come
 * from any thread. */
HT_API ht_engine *ht_engine_new(ht_model *model, const ht_engine_options *options, ht_error *error);
HT_API ht_engine *ht_engine_new_with(ht_model *model, const ht_engine_config *config, ht_error *error); /* Since 0.2. */

/* Waits for the running batches, and drops every record and result that is still inside. */
HT_API void ht_engine_free(ht_engine *engine);

/* Owned by the engine. */
HT_API const ht_engine_info *ht_engine_describe(const ht_engine *engine);
HT_API ht_engine_stats ht_engine_measure(ht_engine *engine);

/* The one language that its model knows, such as "en", or "" if the model names none. Since 0.2. */
HT_API const char *ht_engine_language(const ht_engine *engine);

/* Fills `metrics` up to its `size`. Fields that this library does not know become 0. Since 0.2. */
HT_API void ht_engine_read_metrics(ht_engine *engine, ht_engine_metrics *metrics);

/* Tags one record and waits for it. Calls from several threads share batches. NULL if it failed. */
HT_API ht_result *ht_engine_tag(ht_engine *engine, const ht_record *record, ht_error *error);

/* Copies the record in and returns at once; exactly one result will come. The engine serves lanes in turn, so a
 * long record delays only its own lane. Any number names a lane. The caller bounds how much it submits. */
HT_API bool ht_engine_submit(ht_engine *engine, uint64_t lane, const ht_record *record, ht_error *error);

/* The same two with options, which may be NULL and are copied too. Since 0.2. */
HT_API ht_result *ht_engine_tag_with(ht_engine *engine, const ht_record *record, const ht_record_options *options,
                                     ht_error *error);
HT_API bool ht_engine_submit_with(ht_engine *engine, uint64_t lane, const ht_record *record,
                                  const ht_record_options *options, ht_error *error);

/* Takes up to `capacity` finished results, in any order, without waiting. The caller frees them. */
HT_API size_t ht_engine_poll(ht_engine *engine, ht_result **results, size_t capacity);

/* Readable while a result waits to be polled. For poll(2) only: do not read or close it. */
HT_API int ht_engine_descriptor(const ht_engine *engine);

/* Stops work on what the lane holds now. Those records' results still come, with HT_ERROR_CANCELLED. */
HT_API void ht_engine_cancel(ht_engine *engine, uint64_t lane);

/* One line on the back ends that this build and machine have, written to `text`. */
HT_API void ht_describe_backends(char *text, size_t capacity);

#ifdef __cplusplus
}
#endif

#include "headtail_link.h"

#endif
