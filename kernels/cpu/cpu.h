/*
 * The CPU back end. A slot runs its batch on the thread that submits it, so under load each core has a batch of its
 * own in its own cache, and cores share nothing but the weights. A batch that is alone is shared out to the pool.
 */
#ifndef HT_KERNELS_CPU_CPU_H
#define HT_KERNELS_CPU_CPU_H

#include "kernels/cpu/arena.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/thread_pool.h"

enum { CPU_LSTM_GROUP = 6 }; /* Sentences that go through an LSTM in step, sharing each read of its weights. */

struct ht_backend {
    ht_backend_info info;
    const cpu_isa *isa;
    cpu_thread_pool *pool;
    cpu_arena weights; /* In the order of their use, so a product that reads ahead runs into the next one's. */
    cpu_arena work;
    int max_sentence;
    /* What a slot's scratch must hold, given the weights so far. */
    int widest_product, widest_lstm, longest_vector;
};

/* What one thread needs to itself within an iteration. */
typedef struct {
    float *attention;
    ht_buffer states, memories, gates; /* (CPU_LSTM_GROUP, ...) */
} cpu_thread_scratch;

struct ht_slot {
    ht_backend *backend;
    const cpu_isa *isa;
    const ht_batch *batch;
    bool leading; /* The pool is helping with this batch. */
    ht_candidate *candidates;
    ht_outcome outcome;
    float *product;                /* (pieces, widest product), for results that no buffer keeps */
    float *decoding;               /* Three of the longest vector, or a byte for each word. */
    cpu_thread_scratch *scratches; /* One for each thread of the pool. */
    int widest_head;               /* What their scratch for attention can take. */
};

struct ht_table {
    ht_row_reader read_row; /* If it is set, the table holds no values. */
    void *context;
    size_t stride;
    const float *values;   /* In fp32. */
    const int16_t *shorts; /* Otherwise, with a step for each row. */
    const float *steps;
};

/* Each gate has a padded block of outputs. */
struct ht_lstm {
    int hidden;
    const ht_matrix *input; /* Both directions. */
    const ht_matrix *recurrent[2];
};

/* An odd number of cache lines, so that the rows of a tile do not compete for one set of the cache. */
static inline size_t cpu_stride(int cells) {
    return (size_t)(cpu_parts(cells, CPU_LINE_CELLS) | 1) * CPU_LINE_CELLS;
}

/* The slot's scratch as a buffer, until the next operation. */
static inline ht_buffer cpu_scratch_rows(const ht_slot *slot, ht_rows rows, int columns) {
    return (ht_buffer){rows, columns, slot->product, .stride = cpu_stride(cpu_padded(columns))};
}

static inline void cpu_parallel_for(ht_slot *slot, int count, cpu_loop_body body, const void *context) {
    if (slot->leading && count > 1) {
        cpu_thread_pool_run(slot->backend->pool, count, body, context);
        return;
    }
    for (int i = 0; i < count; i++) {
        body(context, i, 0);
    }
}

/* weights.c */
ht_matrix *cpu_new_matrix(ht_backend *backend, const float *weights, const float *bias, int outputs, int inputs,
                          bool precise, ht_fault *fault);
ht_table *cpu_new_table(ht_backend *backend, const float *values, int rows, int columns, ht_fault *fault);
ht_table *cpu_new_lazy_table(ht_backend *backend, ht_row_reader read_row, void *context, ht_fault *fault);
ht_vector *cpu_new_vector(ht_backend *backend, const float *values, int count, ht_fault *fault);
/* The cells that a product reads from a row of `count` values. */
int cpu_depth(const cpu_isa *isa, int count, ht_numbers numbers);

/* encoder.c */
void cpu_multiply(ht_slot *slot, const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix);
/* Makes the cells of rows whose values have been written. */
void cpu_encode(ht_slot *slot, const ht_buffer *buffer, ht_activation activation);
void cpu_embed(ht_slot *slot, ht_buffer *out, const ht_table *pieces, const ht_table *positions, ht_norm norm);
void cpu_linear(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, ht_activation activation);
void cpu_linear_add_norm(ht_slot *slot, ht_buffer *state, const ht_buffer *in, const ht_matrix *matrix,
                         const ht_buffer *residual, const ht_vector *carry, ht_norm norm);
void cpu_attention(ht_slot *slot, ht_buffer *out, const ht_buffer *qkv, int heads);
void cpu_pool_words(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_pooling pooling);
void cpu_layer_norm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_norm norm);

/* lstm.c */
ht_lstm *cpu_new_lstm(ht_backend *backend, const ht_lstm_direction directions[2], int inputs, int hidden,
                      ht_fault *fault);
void cpu_lstm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_lstm *lstm);

/* decoders.c */
void cpu_tag_gaps(ht_slot *slot, ht_buffer *gaps, const ht_buffer *scores, const ht_vector *transitions);
void cpu_link_tails(ht_slot *slot, const ht_tail_inputs *inputs, ht_selection selection);
void cpu_classify_regions(ht_slot *slot, const ht_region_inputs *inputs, ht_selection selection);
void cpu_label_words(ht_slot *slot, const ht_buffer *logits, ht_selection selection);

#endif
