/*
 * From names to things: abbreviations, concepts, identifiers and watch lists. Include headtail.h, not this file.
 *
 * Open dictionaries, make a linker of them, and give it each result. Dictionaries and linkers never change once they
 * are made, so any number of threads may use them at once. All of this is there since 0.2.
 *
 * The structs that these functions point to belong to the library, and may gain fields at their ends.
 */
#ifndef HEADTAIL_LINK_H
#define HEADTAIL_LINK_H

#ifndef HEADTAIL_H
#error "include headtail.h, which includes this file"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Dictionaries ---- */

typedef struct ht_dictionary ht_dictionary;

typedef enum {
    HT_DICTIONARY_COPY = 1,  /* Read an index into memory instead of mapping it, as its file may be overwritten. */
    HT_DICTIONARY_EXACT = 2, /* Do not index sources for near spellings, which a watch list has no use for. */
} ht_dictionary_flag;

/* Zero is the default of every field but `size`. */
typedef struct {
    size_t size;
    const char *type; /* For the entries to which their source gives no type. Without one they link any entity. */
    uint64_t flags;   /* Of ht_dictionary_flag. */
} ht_dictionary_options;

typedef struct {
    size_t entries, names;
} ht_dictionary_info;

/* Each file is an index, a publisher's own file, CSV or JSON lines; all but an index may be gzipped. `options` may be
 * NULL. A missing or damaged file is an HT_ERROR_DICTIONARY that names it, and the line. */
HT_API ht_dictionary *ht_dictionary_open(const char *const *paths, size_t count, const ht_dictionary_options *options,
                                         ht_error *error);
HT_API void ht_dictionary_free(ht_dictionary *dictionary);
HT_API const ht_dictionary_info *ht_dictionary_describe(const ht_dictionary *dictionary);

HT_API bool ht_dictionary_has_id(const ht_dictionary *dictionary, const char *id);

/* The types of its entries, each once, and NULL past the last. "" stands for the entries that have none. */
HT_API const char *ht_dictionary_type(const ht_dictionary *dictionary, size_t index);

/* Whether an entry of one type may link an entity of another: "gene" links "protein" too, and "" links any. */
HT_API bool ht_type_links(const char *entry, const char *entity);

/* Writes the index of a dictionary that was opened from sources alone, or from one index. The file is replaced by
 * renaming, so processes that have the old one open are not disturbed. */
HT_API bool ht_dictionary_save(const ht_dictionary *dictionary, const char *path, ht_error *error);

/* ---- Linkers ---- */

typedef struct ht_linker ht_linker;

/* Zero is the default of every field but `size`. The dictionaries must outlive the linker. */
typedef struct {
    size_t size;
    const ht_dictionary *dictionary;
    const ht_dictionary *watch; /* Its names are also marked where the model missed them. */
    const ht_model *model;      /* The aliases in its folder are used, if it has any. */
} ht_linker_options;

/* With no dictionary, or NULL as `options`, a linker still gives abbreviations, concepts and the ids of variants. */
HT_API ht_linker *ht_linker_new(const ht_linker_options *options, ht_error *error);
HT_API void ht_linker_free(ht_linker *linker);

/* ---- Linking a record ---- */

/* One thing that a record mentions, however it is spelt there. */
typedef struct {
    const char *const *ids; /* None if no dictionary is sure. */
    size_t id_count;
    ht_string name; /* The dictionary's, or else its fullest mention. */
    const char *type;
    uint32_t count; /* Of its mentions. */
    bool watched;
} ht_concept;

typedef struct {
    ht_string short_form, long_form;
} ht_abbreviation;

/* Links a result that an engine gave, once. Its entities change: watched names are added, and a short form takes the
 * type of its long form. The result needs nothing of the linker afterwards. If memory runs out, that becomes the
 * result's own error too. */
HT_API bool ht_link(const ht_linker *linker, ht_result *result, ht_error *error);

/* Makes a linked result of mentions that were found some other way. Of each, only `type`,
 * `field`, `byte_start` and `byte_end` are read. They come by field and start, and are the result's entities; they are
 * not nested, and none is added. It has no sentences. */
HT_API ht_result *ht_link_mentions(const ht_linker *linker, const ht_record *record, const ht_entity *mentions,
                                   size_t count, ht_error *error);

/* In the order in which they come up. NULL past the last, and for a result that is not linked. */
HT_API const ht_concept *ht_result_concept(const ht_result *result, size_t index);
HT_API const ht_abbreviation *ht_result_abbreviation(const ht_result *result, size_t index);

/* The index of the concept that an entity mentions. SIZE_MAX past the last entity, or if the result is not linked. */
HT_API size_t ht_result_entity_concept(const ht_result *result, size_t entity);

/* ---- Looking up one name ---- */

typedef struct ht_lookup ht_lookup;

typedef struct {
    const char *id, *name, *type; /* Of the entry. The type is "" if it has none. */
    const char *matched;          /* The name, synonym or alias that matched. */
    const char *method;           /* How, in a few words. */
    float score;                  /* Orders the matches of one type. */
    bool chosen;                  /* An entity of this name and type, alone in its record, would get the id. */
    bool watched;
} ht_match;

/* With NULL as `type`, tries every type that the dictionaries have. Keep the linker until the lookup is freed. */
HT_API ht_lookup *ht_linker_lookup(const ht_linker *linker, ht_string name, const char *type, ht_error *error);
HT_API void ht_lookup_free(ht_lookup *lookup);

/* NULL past the last. */
HT_API const ht_match *ht_lookup_match(const ht_lookup *lookup, size_t index);

#ifdef __cplusplus
}
#endif

#endif
