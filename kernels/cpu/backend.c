/* The CPU back end's slots, buffers and table. */
#include "kernels/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_BATCH_PIECES = 512,
    CANDIDATES_PER_PIECE = 16,
};

static void close_backend(ht_backend *backend) {
    if (backend) {
        cpu_thread_pool_free(backend->pool);
        cpu_arena_release(&backend->weights);
        cpu_arena_release(&backend->work);
        free(backend);
    }
}

/* A batch's rows should stay in the second-level cache, yet be enough to hide the reading of the weights. Those of a
 * small encoder come from the third-level cache, and those of a large one from memory, which all cores share. */
static int target_pieces(int hidden) {
    bool small_cache = sysconf(_SC_LEVEL2_CACHE_SIZE) < 1024L * 1024; /* Or one whose size is unknown. */
    return hidden < 512 && small_cache ? 64 : 112;
}

static ht_backend_info describe(const ht_backend_options *options, const cpu_isa *isa, ht_numbers numbers) {
    int pieces =
        cpu_larger(options->batch_pieces ? options->batch_pieces : DEFAULT_BATCH_PIECES, options->max_sentence);
    ht_backend_info info = {
        .numbers = numbers,
        .slots = options->threads,
        .batch_pieces = pieces,
        .target_pieces = options->batch_pieces ? options->batch_pieces : target_pieces(options->hidden),
        .candidates = cpu_larger(options->min_candidates, CANDIDATES_PER_PIECE * pieces),
    };
    snprintf(info.name, sizeof info.name, "CPU (%s)", isa->name);
    return info;
}

static ht_backend *open_backend(const ht_backend_options *options, ht_backend_info *info, ht_fault *fault) {
    ht_numbers numbers = options->numbers == HT_NUMBERS_BEST ? HT_NUMBERS_INT8 : options->numbers;
    const cpu_isa *isa = cpu_isa_choose(options->isa, numbers, fault);
    if (!isa) {
        return NULL;
    }
    ht_backend *backend = malloc(sizeof *backend);
    if (!backend) {
        return cpu_out_of_memory(fault, sizeof *backend);
    }
    *backend = (ht_backend){
        .info = describe(options, isa, numbers),
        .isa = isa,
        .pool = cpu_thread_pool_new(options->threads, fault),
        .weights = {.huge_pages = true},
        .max_sentence = options->max_sentence,
    };
    if (!backend->pool) {
        close_backend(backend);
        return NULL;
    }
    *info = backend->info;
    return backend;
}

static bool make_rows(ht_backend *backend, ht_buffer *buffer, size_t rows, int columns, bool for_products,
                      ht_fault *fault) {
    cpu_arena *arena = &backend->work;
    buffer->columns = columns;
    buffer->stride = cpu_stride(cpu_padded(columns));
    buffer->numbers = backend->info.numbers;
    buffer->values = cpu_arena_take(arena, rows * buffer->stride * sizeof(float), fault);
    if (!buffer->values || !for_products) {
        return buffer->values;
    }
    buffer->cell_stride = buffer->numbers == HT_NUMBERS_FP32
                              ? buffer->stride
                              : cpu_stride(cpu_depth(backend->isa, cpu_padded(columns), buffer->numbers));
    buffer->cells = buffer->numbers == HT_NUMBERS_FP32
                        ? (cpu_cell *)buffer->values
                        : cpu_arena_take(arena, rows * buffer->cell_stride * sizeof(cpu_cell), fault);
    buffer->scales = cpu_arena_take(arena, rows * sizeof(cpu_scale), fault);
    return buffer->cells && buffer->scales;
}

static ht_buffer *new_buffer(ht_slot *slot, ht_rows rows, int columns, unsigned readers, ht_fault *fault) {
    ht_backend *backend = slot->backend;
    ht_buffer *buffer = cpu_arena_take(&backend->work, sizeof *buffer, fault);
    size_t capacity = (size_t)backend->info.batch_pieces + CPU_SPARE_ROWS;
    if (!buffer || !make_rows(backend, buffer, capacity, columns, readers & HT_READ_BY_PRODUCT, fault)) {
        return NULL;
    }
    buffer->rows = rows;
    buffer->only_rounded = readers == HT_READ_BY_PRODUCT && buffer->numbers != HT_NUMBERS_FP32;
    if (columns % 3 == 0 && columns / 3 > slot->widest_head) { /* It may hold queries, keys and values. */
        slot->widest_head = columns / 3;
        for (int i = 0; i < cpu_thread_pool_size(backend->pool); i++) {
            size_t floats = cpu_attention_scratch(backend->max_sentence, slot->widest_head);
            slot->scratches[i].attention = cpu_arena_take(&backend->work, floats * sizeof(float), fault);
            if (!slot->scratches[i].attention) {
                return NULL;
            }
        }
    }
    return buffer;
}

static bool make_scratch(ht_backend *backend, cpu_thread_scratch *scratch, ht_fault *fault) {
    int hidden = cpu_padded(backend->widest_lstm);
    if (hidden == 0) {
        return true;
    }
    if (!make_rows(backend, &scratch->states, CPU_LSTM_GROUP + CPU_SPARE_ROWS, hidden, true, fault)) {
        return false;
    }
    if (!make_rows(backend, &scratch->memories, CPU_LSTM_GROUP, hidden, false, fault)) {
        return false;
    }
    return make_rows(backend, &scratch->gates, CPU_LSTM_GROUP, 4 * hidden, false, fault);
}

static ht_slot *new_slot(ht_backend *backend, ht_fault *fault) {
    cpu_arena *arena = &backend->work;
    ht_slot *slot = cpu_arena_take(arena, sizeof *slot, fault);
    if (!slot) {
        return NULL;
    }
    size_t product = backend->info.batch_pieces * cpu_stride(cpu_padded(backend->widest_product));
    size_t decoding = 3 * (size_t)cpu_padded(backend->longest_vector) + backend->max_sentence;
    int threads = cpu_thread_pool_size(backend->pool);
    *slot = (ht_slot){
        .backend = backend,
        .isa = backend->isa,
        .candidates = cpu_arena_take(arena, backend->info.candidates * sizeof(ht_candidate), fault),
        .product = cpu_arena_take(arena, product * sizeof(float), fault),
        .decoding = cpu_arena_take(arena, decoding * sizeof(float), fault),
        .scratches = cpu_arena_take(arena, threads * sizeof(cpu_thread_scratch), fault),
    };
    if (!slot->candidates || !slot->product || !slot->decoding || !slot->scratches) {
        return NULL;
    }
    for (int i = 0; i < threads; i++) {
        if (!make_scratch(backend, &slot->scratches[i], fault)) {
            return NULL;
        }
    }
    return slot;
}

static void submit(ht_slot *slot, const ht_batch *batch, ht_program program, const void *context) {
    slot->batch = batch;
    slot->outcome = (ht_outcome){.candidates = slot->candidates};
    slot->leading = cpu_thread_pool_begin(slot->backend->pool, batch->alone);
    program(slot, context);
    cpu_thread_pool_end(slot->backend->pool, slot->leading);
}

static bool collect(ht_slot *slot, ht_outcome *outcome, ht_fault *fault) {
    (void)fault;
    *outcome = slot->outcome;
    return true;
}

static bool write_rows(ht_slot *slot, ht_buffer *buffer, const float *values, int rows, ht_fault *fault) {
    (void)fault;
    for (int r = 0; r < rows; r++) {
        memcpy(cpu_row(buffer, r), values + (size_t)r * buffer->columns, buffer->columns * sizeof *values);
        slot->isa->encode(buffer, (cpu_range){r, r + 1}, HT_ACTIVATION_NONE);
    }
    return true;
}

static bool read_rows(ht_slot *slot, const ht_buffer *buffer, float *values, int rows, ht_fault *fault) {
    (void)slot, (void)fault;
    for (int r = 0; r < rows; r++) {
        memcpy(values + (size_t)r * buffer->columns, cpu_row(buffer, r), buffer->columns * sizeof *values);
    }
    return true;
}

const ht_ops *ht_cpu_ops(void) {
    static const ht_ops ops = {
        .abi = HT_BACKEND_ABI,
        .open = open_backend,
        .close = close_backend,
        .new_matrix = cpu_new_matrix,
        .new_table = cpu_new_table,
        .new_lazy_table = cpu_new_lazy_table,
        .new_vector = cpu_new_vector,
        .new_lstm = cpu_new_lstm,
        .new_slot = new_slot,
        .new_buffer = new_buffer,
        .submit = submit,
        .wait = collect,
        .write = write_rows,
        .read = read_rows,
        .embed = cpu_embed,
        .linear = cpu_linear,
        .linear_add_norm = cpu_linear_add_norm,
        .attention = cpu_attention,
        .pool_words = cpu_pool_words,
        .layer_norm = cpu_layer_norm,
        .lstm = cpu_lstm,
        .tag_gaps = cpu_tag_gaps,
        .link_tails = cpu_link_tails,
        .classify_regions = cpu_classify_regions,
        .label_words = cpu_label_words,
    };
    return &ops;
}
