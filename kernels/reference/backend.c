/* The reference back end's memory and its table. A program runs as it is submitted. */
#include "kernels/reference/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_BATCH_PIECES = 512, TARGET_PIECES = 128, CANDIDATES_PER_PIECE = 16 };

static int larger(int a, int b) {
    return a > b ? a : b;
}

static void *out_of_memory(ht_fault *fault, size_t bytes) {
    fault->out_of_memory = true;
    snprintf(fault->message, sizeof fault->message, "out of memory (%zu bytes were asked for)", bytes);
    return NULL;
}

static void *allocate(ht_backend *backend, size_t bytes, ht_fault *fault) {
    allocation *made = calloc(1, sizeof *made + bytes);
    if (!made) {
        return out_of_memory(fault, bytes);
    }
    made->next = backend->allocations;
    backend->allocations = made;
    return made->data;
}

/* Zeros if `values` is NULL. */
static float *copy_floats(ht_backend *backend, const float *values, size_t count, ht_fault *fault) {
    float *copy = allocate(backend, count * sizeof *copy, fault);
    if (copy && values) {
        memcpy(copy, values, count * sizeof *copy);
    }
    return copy;
}

static void reserve_scratch(ht_backend *backend, size_t floats) {
    if (floats > backend->scratch_floats) {
        backend->scratch_floats = floats;
    }
}

static ht_backend *open_backend(const ht_backend_options *options, ht_backend_info *info, ht_fault *fault) {
    if (options->numbers != HT_NUMBERS_BEST && options->numbers != HT_NUMBERS_FP32) {
        fault->out_of_memory = false;
        snprintf(fault->message, sizeof fault->message, "the reference back end computes in fp32 only");
        return NULL;
    }
    ht_backend *backend = calloc(1, sizeof *backend);
    if (!backend) {
        return out_of_memory(fault, sizeof *backend);
    }
    int pieces = larger(options->batch_pieces ? options->batch_pieces : DEFAULT_BATCH_PIECES, options->max_sentence);
    backend->info = (ht_backend_info){
        .name = "CPU (reference)",
        .numbers = HT_NUMBERS_FP32,
        .slots = options->threads,
        .batch_pieces = pieces,
        .target_pieces = pieces < TARGET_PIECES ? pieces : TARGET_PIECES,
        .candidates = larger(options->min_candidates, CANDIDATES_PER_PIECE * pieces),
    };
    reserve_scratch(backend, 2 * (size_t)pieces); /* Attention's weights, Viterbi's choices. */
    *info = backend->info;
    return backend;
}

static void close_backend(ht_backend *backend) {
    while (backend && backend->allocations) {
        allocation *first = backend->allocations;
        backend->allocations = first->next;
        free(first);
    }
    free(backend);
}

static ht_matrix *new_matrix(ht_backend *backend, const float *weights, const float *bias, int outputs, int inputs,
                             bool precise, ht_fault *fault) {
    (void)precise;
    ht_matrix *matrix = allocate(backend, sizeof *matrix, fault);
    if (!matrix) {
        return NULL;
    }
    *matrix = (ht_matrix){outputs, inputs, copy_floats(backend, weights, (size_t)outputs * inputs, fault),
                          copy_floats(backend, bias, outputs, fault)};
    return matrix->weights && matrix->bias ? matrix : NULL;
}

static ht_table *new_table(ht_backend *backend, const float *values, int rows, int columns, ht_fault *fault) {
    ht_table *table = allocate(backend, sizeof *table, fault);
    if (!table) {
        return NULL;
    }
    *table = (ht_table){columns, copy_floats(backend, values, (size_t)rows * columns, fault)};
    return table->values ? table : NULL;
}

static ht_vector *new_vector(ht_backend *backend, const float *values, int count, ht_fault *fault) {
    ht_vector *vector = allocate(backend, sizeof *vector, fault);
    if (!vector) {
        return NULL;
    }
    *vector = (ht_vector){count, copy_floats(backend, values, count, fault)};
    reserve_scratch(backend, 2 * (size_t)count); /* It may be a classifier: a row of features and one of logits. */
    return vector->values ? vector : NULL;
}

static ht_lstm *new_lstm(ht_backend *backend, const ht_lstm_direction directions[2], int inputs, int hidden,
                         ht_fault *fault) {
    ht_lstm *lstm = allocate(backend, sizeof *lstm, fault);
    if (!lstm) {
        return NULL;
    }
    *lstm = (ht_lstm){.inputs = inputs, .hidden = hidden};
    size_t gates = 4 * (size_t)hidden;
    for (int d = 0; d < 2; d++) {
        ht_lstm_direction *copy = &lstm->directions[d];
        copy->input = copy_floats(backend, directions[d].input, gates * inputs, fault);
        copy->recurrent = copy_floats(backend, directions[d].recurrent, gates * hidden, fault);
        copy->bias = copy_floats(backend, directions[d].bias, gates, fault);
        if (!copy->input || !copy->recurrent || !copy->bias) {
            return NULL;
        }
    }
    reserve_scratch(backend, gates + hidden);
    return lstm;
}

static ht_slot *new_slot(ht_backend *backend, ht_fault *fault) {
    ht_slot *slot = allocate(backend, sizeof *slot, fault);
    if (!slot) {
        return NULL;
    }
    slot->backend = backend;
    slot->candidates = allocate(backend, backend->info.candidates * sizeof *slot->candidates, fault);
    slot->scratch = copy_floats(backend, NULL, backend->scratch_floats, fault);
    return slot->candidates && slot->scratch ? slot : NULL;
}

static ht_buffer *new_buffer(ht_slot *slot, ht_rows rows, int columns, unsigned readers, ht_fault *fault) {
    (void)readers;
    ht_backend *backend = slot->backend;
    ht_buffer *buffer = allocate(backend, sizeof *buffer, fault);
    if (!buffer) {
        return NULL;
    }
    *buffer =
        (ht_buffer){rows, columns, copy_floats(backend, NULL, (size_t)backend->info.batch_pieces * columns, fault)};
    return buffer->values ? buffer : NULL;
}

static void submit(ht_slot *slot, const ht_batch *batch, ht_program program, const void *context) {
    slot->batch = batch;
    slot->outcome = (ht_outcome){.candidates = slot->candidates};
    program(slot, context);
}

static bool wait_for_batch(ht_slot *slot, ht_outcome *outcome, ht_fault *fault) {
    (void)fault;
    *outcome = slot->outcome;
    return true;
}

static bool write_rows(ht_slot *slot, ht_buffer *buffer, const float *values, int rows, ht_fault *fault) {
    (void)slot, (void)fault;
    memcpy(buffer->values, values, (size_t)rows * buffer->columns * sizeof *values);
    return true;
}

static bool read_rows(ht_slot *slot, const ht_buffer *buffer, float *values, int rows, ht_fault *fault) {
    (void)slot, (void)fault;
    memcpy(values, buffer->values, (size_t)rows * buffer->columns * sizeof *values);
    return true;
}

const ht_ops *ht_reference_ops(void) {
    static const ht_ops ops = {
        .abi = HT_BACKEND_ABI,
        .open = open_backend,
        .close = close_backend,
        .new_matrix = new_matrix,
        .new_table = new_table,
        .new_vector = new_vector,
        .new_lstm = new_lstm,
        .new_slot = new_slot,
        .new_buffer = new_buffer,
        .submit = submit,
        .wait = wait_for_batch,
        .write = write_rows,
        .read = read_rows,
        .embed = ht_reference_embed,
        .linear = ht_reference_linear,
        .linear_add_norm = ht_reference_linear_add_norm,
        .attention = ht_reference_attention,
        .pool_words = ht_reference_pool_words,
        .layer_norm = ht_reference_layer_norm,
        .lstm = ht_reference_lstm,
        .tag_gaps = ht_reference_tag_gaps,
        .link_tails = ht_reference_link_tails,
        .classify_regions = ht_reference_classify_regions,
        .label_words = ht_reference_label_words,
    };
    return &ops;
}
