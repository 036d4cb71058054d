/*
 * The back end that says what each operation means: plain loops in fp32, with sums kept in double.
 * It is what the fast back ends are tested against, so it is written to be read, and shares no code with them.
 */
#ifndef HT_KERNELS_REFERENCE_REFERENCE_H
#define HT_KERNELS_REFERENCE_REFERENCE_H

#include "kernels/backend.h"

/* Everything that a back end allocates is on one list, and is freed with it. */
typedef struct allocation {
    struct allocation *next;
    max_align_t data[];
} allocation;

struct ht_backend {
    ht_backend_info info;
    allocation *allocations;
    size_t scratch_floats; /* The most that any operation needs, given the weights and sentences so far. */
};

struct ht_slot {
    ht_backend *backend;
    const ht_batch *batch;
    ht_candidate *candidates;
    ht_outcome outcome;
    float *scratch;
};

struct ht_buffer {
    ht_rows rows;
    int columns;
    float *values;
};

struct ht_matrix {
    int outputs, inputs;
    const float *weights, *bias;
};

struct ht_table {
    int columns;
    const float *values;
};

struct ht_vector {
    int count;
    const float *values;
};

struct ht_lstm {
    int inputs, hidden;
    ht_lstm_direction directions[2];
};

static inline float *row_of(const ht_buffer *buffer, int row) {
    return buffer->values + (size_t)row * buffer->columns;
}

static inline double dot(const float *a, const float *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += (double)a[i] * b[i];
    }
    return sum;
}

double ht_reference_gelu(double x);

void ht_reference_embed(ht_slot *slot, ht_buffer *out, const ht_table *pieces, const ht_table *positions, ht_norm norm);
void ht_reference_linear(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix,
                         ht_activation activation);
void ht_reference_linear_add_norm(ht_slot *slot, ht_buffer *state, const ht_buffer *in, const ht_matrix *matrix,
                                  const ht_buffer *residual, const ht_vector *carry, ht_norm norm);
void ht_reference_attention(ht_slot *slot, ht_buffer *out, const ht_buffer *qkv, int heads);
void ht_reference_pool_words(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_pooling pooling);
void ht_reference_layer_norm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_norm norm);
void ht_reference_lstm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_lstm *lstm);

void ht_reference_tag_gaps(ht_slot *slot, ht_buffer *gaps, const ht_buffer *scores, const ht_vector *transitions);
void ht_reference_link_tails(ht_slot *slot, const ht_tail_inputs *inputs, ht_selection selection);
void ht_reference_classify_regions(ht_slot *slot, const ht_region_inputs *inputs, ht_selection selection);
void ht_reference_label_words(ht_slot *slot, const ht_buffer *logits, ht_selection selection);

#endif
