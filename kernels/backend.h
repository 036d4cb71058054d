/*
 * A device, as one table of operations over one packed batch.
 *
 * The engine writes the forward pass once, as a `program` that calls these operations. No operation takes a
 * number of rows: a buffer has a row for each piece or each word of whatever batch its slot is running. So a
 * CPU can run the program as it is called, or on several threads at once, and a GPU can record it as a graph
 * and replay it. A program must therefore make the same calls for every batch, and do nothing else.
 *
 * Weights and buffers are opaque, belong to their back end, and are freed with it. Everything is made from one
 * thread before the first batch. After that each slot is used by one thread at a time, and weights by all.
 */
#ifndef HT_KERNELS_BACKEND_H
#define HT_KERNELS_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_backend ht_backend;
typedef struct ht_slot ht_slot;     /* The buffers, and on a GPU the stream, for one batch at a time. */
typedef struct ht_buffer ht_buffer; /* (pieces or words, columns) */
typedef struct ht_matrix ht_matrix; /* (outputs, inputs) and a bias, laid out for products */
typedef struct ht_table ht_table;   /* (rows, columns), laid out for looking rows up */
typedef struct ht_vector ht_vector; /* floats, kept as they are */
typedef struct ht_lstm ht_lstm;     /* one bidirectional layer */

typedef struct {
    bool out_of_memory; /* A smaller batch may fit. */
    char message[384];
} ht_fault;

typedef enum { HT_NUMBERS_BEST, HT_NUMBERS_FP32, HT_NUMBERS_BF16, HT_NUMBERS_FP16, HT_NUMBERS_INT8 } ht_numbers;

typedef struct {
    ht_numbers numbers;
    int device;           /* Which GPU. */
    int threads;          /* The cores that may be used, at least 1. */
    int hidden;           /* The encoder's width, for sizing batches. */
    int max_sentence;     /* The most pieces in one sentence. */
    int batch_pieces;     /* The most pieces in a batch, raised to max_sentence. 0: the back end chooses. */
    int min_candidates;   /* The least capacity of a slot's candidate list. */
    const char *isa;      /* CPU: an instruction set by name, or NULL for the best one. */
    bool time_algorithms; /* GPU: time the first few algorithms for each product at start, and take the fastest. */
} ht_backend_options;

typedef struct {
    char name[128]; /* "CPU (avx512-vnni)" */
    ht_numbers numbers;
    int slots;         /* Batches that can run at once. */
    int batch_pieces;  /* The most that a batch may hold. */
    int target_pieces; /* Where a batch is fastest: stop adding sentences here. */
    int candidates;    /* The capacity of a slot's candidate list. */
} ht_backend_info;

/* ---- A batch and its outcome ---- */

/* Sentences back to back, with no padding. Each has at least one word, and [CLS] and [SEP], which belong to none. */
typedef struct {
    int32_t sentences, pieces, words;
    const int32_t *piece_ids;        /* (pieces) */
    const int32_t *sentence_pieces;  /* (sentences + 1): where each starts, then the end */
    const int32_t *sentence_words;   /* (sentences + 1): the same in words */
    const int32_t *word_first_piece; /* (words) */
    const int32_t *word_piece_count; /* (words), each at least 1 */
    bool alone;                      /* Nothing else runs or waits, so every core may work on this batch. */
} ht_batch;

typedef struct {
    int32_t head, tail; /* Words of the batch; the tail is the last one inside. */
    uint16_t type;
    uint8_t decoder;   /* From the ht_selection. */
    uint8_t connected; /* 0 only for a HIT pair with an outside gap in it. */
    float gate_logit, logit;
} ht_candidate;

typedef struct {
    const ht_candidate *candidates; /* In any order. Valid until the slot's next submit. */
    int32_t count;
    bool overflowed; /* There were more than the list holds. */
    bool not_finite; /* A decoding operation met a NaN or an infinity in a logit. */
} ht_outcome;

typedef void (*ht_program)(ht_slot *slot, const void *context);

/* ---- Arguments of the operations ---- */

typedef enum { HT_ROWS_PIECES, HT_ROWS_WORDS } ht_rows;

/* What will read a buffer, so that whatever writes it can leave it in just that form (quantised, say). */
typedef enum {
    HT_READ_BY_PRODUCT = 1, /* As the input of a matrix that is not `precise`, or of an LSTM. */
    HT_READ_AS_VALUES = 2,  /* By anything else. */
    HT_READ_AS_LOGITS =
        4, /* As values, which must be kept in fp32. Written by a `precise` matrix or an op that says so. */
} ht_reading;

typedef enum { HT_ACTIVATION_NONE, HT_ACTIVATION_GELU } ht_activation;
typedef enum { HT_POOL_MEAN, HT_POOL_FIRST } ht_pooling;

typedef struct {
    const ht_vector *gain, *bias; /* (columns) */
    float epsilon;
} ht_norm;

/* One direction of an LSTM layer, with gates in the order i, f, g, o. */
typedef struct {
    const float *input;     /* (4 × hidden, inputs) */
    const float *recurrent; /* (4 × hidden, hidden) */
    const float *bias;      /* (4 × hidden) */
} ht_lstm_direction;

/* Which spans become candidates: those with gate_logit >= gate and logit >= floor. Either may be -INFINITY. */
typedef struct {
    uint8_t decoder;
    float gate, floor;
} ht_selection;

/* For a head k and a tail i >= k of one sentence: gate_logit = heads[k], and for each type t
 *     logit = sum over j of (normed[i][j] × gains[k][j] × tail[t][j])
 *             + shifts[k][t] + distance[min(i − k, distances − 1)][t] */
typedef struct {
    const ht_buffer *heads;    /* (words, 1), logits */
    const ht_buffer *shifts;   /* (words, types), logits */
    const ht_buffer *gains;    /* (words, d) */
    const ht_buffer *normed;   /* (words, d) */
    const ht_vector *tail;     /* (types, d) */
    const ht_vector *distance; /* (distances, types) */
    int distances;
} ht_tail_inputs;

/* For words i <= j < i + longest of one sentence:
 *     gate_logit = queries[i] · keys[j] + head_scores[i] + width[j − i]
 *     logit      = log_softmax(classifier × GELU(heads[i] + tails[j] + mean(insides[i..j])) + bias)[1 + type]
 * and the pair is connected if gaps[i..j−1] are all 1. */
typedef struct {
    const ht_buffer *queries, *keys;          /* (words, p) */
    const ht_buffer *head_scores;             /* (words, 1), logits */
    const ht_buffer *gaps;                    /* (words, 1), from tag_gaps */
    const ht_buffer *heads, *tails, *insides; /* (words, m) */
    const ht_vector *width;                   /* (longest) */
    const ht_vector *classifier;              /* (1 + types, m) */
    const ht_vector *classifier_bias;         /* (1 + types) */
    int longest, types;
    bool keep_unconnected;
} ht_region_inputs;

/* ---- The table ---- */

/* Writes one row of a table. Any thread may call it. Its owner keeps track of failures. */
typedef void (*ht_row_reader)(void *context, int row, float *out);

#define HT_BACKEND_ABI 2

typedef struct {
    int abi;

    ht_backend *(*open)(const ht_backend_options *options, ht_backend_info *info, ht_fault *fault);
    void (*close)(ht_backend *backend);

    /* These copy row-major floats, and return NULL on a fault. A matrix's bias may be NULL.
     * A `precise` matrix is a small one that gives logits: it is never quantised. */
    ht_matrix *(*new_matrix)(ht_backend *backend, const float *weights, const float *bias, int outputs, int inputs,
                             bool precise, ht_fault *fault);
    ht_table *(*new_table)(ht_backend *backend, const float *values, int rows, int columns, ht_fault *fault);
    /* A table of pieces that takes no memory: `embed` reads each row as it needs it. A back end may leave this NULL. */
    ht_table *(*new_lazy_table)(ht_backend *backend, ht_row_reader read_row, void *context, ht_fault *fault);
    ht_vector *(*new_vector)(ht_backend *backend, const float *values, int count, ht_fault *fault);
    ht_lstm *(*new_lstm)(ht_backend *backend, const ht_lstm_direction directions[2], int inputs, int hidden,
                         ht_fault *fault);

    /* Slots are made after all weights. */
    ht_slot *(*new_slot)(ht_backend *backend, ht_fault *fault);
    /* `readers` is a set of ht_reading. */
    ht_buffer *(*new_buffer)(ht_slot *slot, ht_rows rows, int columns, unsigned readers, ht_fault *fault);

    /* Starts a batch, which must stay as it is until `wait` has returned. A program and its context
     * name a fixed series of calls, on buffers of this slot. */
    void (*submit)(ht_slot *slot, const ht_batch *batch, ht_program program, const void *context);
    /* False: the device has failed, for good. */
    bool (*wait)(ht_slot *slot, ht_outcome *outcome, ht_fault *fault);

    /* Between batches, for tests and checks: copy the first `rows` rows in or out. */
    bool (*write)(ht_slot *slot, ht_buffer *buffer, const float *values, int rows, ht_fault *fault);
    bool (*read)(ht_slot *slot, const ht_buffer *buffer, float *values, int rows, ht_fault *fault);

    /* The rest is called by programs only. No output is also an input, unless it is called `state`. */

    /* out = norm(pieces[id] + positions[place in its sentence]) */
    void (*embed)(ht_slot *slot, ht_buffer *out, const ht_table *pieces, const ht_table *positions, ht_norm norm);
    /* out = activation(in × matrixᵀ + bias) */
    void (*linear)(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix,
                   ht_activation activation);
    /* state = norm(residual ⊙ carry + in × matrixᵀ + bias). `residual` may be `state`. `carry` is (columns). */
    void (*linear_add_norm)(ht_slot *slot, ht_buffer *state, const ht_buffer *in, const ht_matrix *matrix,
                            const ht_buffer *residual, const ht_vector *carry, ht_norm norm);
    /* softmax(Q Kᵀ / √size) V within each sentence, over pieces or words. A row of `qkv` is Q, then K, then V. */
    void (*attention)(ht_slot *slot, ht_buffer *out, const ht_buffer *qkv, int heads);
    /* (pieces, columns) to (words, columns) */
    void (*pool_words)(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_pooling pooling);
    void (*layer_norm)(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_norm norm);
    /* (words, inputs) to (words, 2 × hidden): the forward states, then the backward ones. */
    void (*lstm)(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_lstm *lstm);
    /* Viterbi over each sentence's words but the last. `scores` is (words, 2) and `transitions` (from, to); a tie
     * goes to 0. `gaps` is (words, 1) and gets 0 or 1; a sentence's last word gets 0. Both buffers are logits. */
    void (*tag_gaps)(ht_slot *slot, ht_buffer *gaps, const ht_buffer *scores, const ht_vector *transitions);

    /* These add to the slot's candidates. */
    void (*link_tails)(ht_slot *slot, const ht_tail_inputs *inputs, ht_selection selection);
    void (*classify_regions)(ht_slot *slot, const ht_region_inputs *inputs, ht_selection selection);
    /* For each word, its best label (the first, of equals) and any other whose logit reaches the floor, which may be
     * INFINITY. head = tail, gate_logit = 0, logit = log_softmax(logits[word])[label]. */
    void (*label_words)(ht_slot *slot, const ht_buffer *logits, ht_selection selection);
} ht_ops;

const ht_ops *ht_reference_ops(void);
const ht_ops *ht_cpu_ops(void);

/* The instruction sets that this CPU can run, best first. NULL past the last. */
const char *ht_cpu_isa(int index);

/* The one symbol that a back end's module exports. */
#define HT_MODULE_ENTRY "ht_module_ops"
__attribute__((visibility("default"))) const ht_ops *ht_module_ops(void);

#ifdef __cplusplus
}
#endif

#endif
