/*
 * A back end that computes nothing, to measure all the rest: what a host can feed to a device of any speed.
 * It makes up three spans for each sentence, one inside another, so that nesting and encoding have GENIA's work.
 */
#include <stdlib.h>

#include "kernels/backend.h"

enum { BATCH_PIECES = 8192, SPANS = 3, LEAST_WORDS = 6, SURE = 20 };

struct ht_slot {
    struct ht_slot *next;
    ht_candidate candidates[BATCH_PIECES];
    int32_t count;
};

struct ht_backend {
    ht_slot *slots;
};

static ht_backend *open_backend(const ht_backend_options *options, ht_backend_info *info, ht_fault *fault) {
    *info = (ht_backend_info){
        "a device that does nothing", HT_NUMBERS_FP16, options->threads, BATCH_PIECES, BATCH_PIECES, BATCH_PIECES};
    *fault = (ht_fault){.out_of_memory = true};
    return calloc(1, sizeof(ht_backend));
}

static void close_backend(ht_backend *backend) {
    for (ht_slot *slot = backend->slots, *next; slot; slot = next) {
        next = slot->next;
        free(slot);
    }
    free(backend);
}

/* Weights and buffers are never looked into, so any address stands for them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static ht_matrix *new_matrix(ht_backend *backend, const float *weights, const float *bias, int outputs, int inputs,
                             bool precise, ht_fault *fault) {
    return (ht_matrix *)backend;
}

static ht_table *new_table(ht_backend *backend, const float *values, int rows, int columns, ht_fault *fault) {
    return (ht_table *)backend;
}

static ht_vector *new_vector(ht_backend *backend, const float *values, int count, ht_fault *fault) {
    return (ht_vector *)backend;
}

static ht_lstm *new_lstm(ht_backend *backend, const ht_lstm_direction directions[2], int inputs, int hidden,
                         ht_fault *fault) {
    return (ht_lstm *)backend;
}

static ht_buffer *new_buffer(ht_slot *slot, ht_rows rows, int columns, unsigned readers, ht_fault *fault) {
    return (ht_buffer *)slot;
}

static ht_slot *new_slot(ht_backend *backend, ht_fault *fault) {
    ht_slot *slot = calloc(1, sizeof *slot);
    if (!slot) {
        *fault = (ht_fault){.out_of_memory = true};
        return NULL;
    }
    slot->next = backend->slots;
    return backend->slots = slot;
}

/* The program is not run, as a GPU that replays a graph does not run it. */
static void submit(ht_slot *slot, const ht_batch *batch, ht_program program, const void *context) {
    static const int32_t PLACES[SPANS][2] = {{1, 1}, {1, 3}, {4, 5}};
    slot->count = 0;
    for (const int32_t *first = batch->sentence_words; first < batch->sentence_words + batch->sentences; first++) {
        for (int i = 0; i < SPANS && first[1] - first[0] >= LEAST_WORDS; i++) {
            slot->candidates[slot->count++] = (ht_candidate){.head = *first + PLACES[i][0],
                                                             .tail = *first + PLACES[i][1],
                                                             .connected = 1,
                                                             .gate_logit = SURE,
                                                             .logit = SURE};
        }
    }
}

static bool wait_for_batch(ht_slot *slot, ht_outcome *outcome, ht_fault *fault) {
    *outcome = (ht_outcome){.candidates = slot->candidates, .count = slot->count};
    return true;
}

/* NOLINTEND(misc-unused-parameters) */

const ht_ops *ht_module_ops(void) {
    static const ht_ops OPS = {.abi = HT_BACKEND_ABI,
                               .open = open_backend,
                               .close = close_backend,
                               .new_matrix = new_matrix,
                               .new_table = new_table,
                               .new_vector = new_vector,
                               .new_lstm = new_lstm,
                               .new_slot = new_slot,
                               .new_buffer = new_buffer,
                               .submit = submit,
                               .wait = wait_for_batch};
    return &OPS;
}
