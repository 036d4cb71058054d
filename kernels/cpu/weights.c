/* Weights are encoded and laid out once, as they are loaded. */
#include "kernels/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

enum { LINE = 64, ROWS_AT_ONCE = 16 }; /* Their cells fill one cache line of a panel. */

static int values_per_cell(ht_numbers numbers) {
    if (numbers == HT_NUMBERS_INT8) {
        return 4;
    }
    return numbers == HT_NUMBERS_BF16 ? 2 : 1;
}

int cpu_depth(const cpu_isa *isa, int count, ht_numbers numbers) {
    int header = numbers == HT_NUMBERS_INT8 ? isa->step_header : 0;
    return cpu_parts(count, isa->depth_step * values_per_cell(numbers)) * (header + isa->depth_step);
}

/* (rows, padded columns). Zeros if `values` is NULL. */
static float *copy_padded(ht_backend *backend, const float *values, int rows, int columns, ht_fault *fault) {
    size_t stride = cpu_padded(columns);
    float *copy = cpu_arena_take(&backend->weights, rows * stride * sizeof *copy, fault);
    for (int r = 0; copy && values && r < rows; r++) {
        memcpy(copy + r * stride, values + (size_t)r * columns, columns * sizeof *copy);
    }
    return copy;
}

/* Turns `count` encoded rows, from row `first` on, into columns of their panel. */
static void place_rows(cpu_cell *panels, const cpu_cell *rows, size_t stride, int first, int count, int depth,
                       int width) {
    cpu_cell *column = panels + (size_t)(first / width) * depth * width + first % width;
    for (int k = 0; k < depth; k++) {
        for (int r = 0; r < count; r++) {
            column[(size_t)k * width + r] = rows[r * stride + k];
        }
    }
}

static bool pack(ht_backend *backend, ht_matrix *matrix, const float *weights, ht_fault *fault) {
    const cpu_isa *isa = backend->isa;
    size_t stride = cpu_padded(matrix->inputs) + LINE / sizeof(float);
    matrix->numbers = backend->info.numbers;
    matrix->depth = cpu_depth(isa, matrix->inputs, matrix->numbers);
    size_t cell_count = (size_t)cpu_parts(matrix->outputs, isa->panel) * isa->panel * matrix->depth;
    float *steps = copy_padded(backend, NULL, 1, matrix->outputs, fault);
    float *sums = copy_padded(backend, NULL, 1, matrix->outputs, fault);
    int32_t *excesses = cpu_arena_take(&backend->weights, cpu_padded(matrix->outputs) * sizeof *excesses, fault);
    cpu_cell *cells = cpu_arena_take(&backend->weights, cell_count * sizeof *cells, fault);
    float *row = calloc((1 + ROWS_AT_ONCE) * stride, sizeof *row);
    if (!steps || !sums || !excesses || !cells || !row) {
        free(row);
        return cpu_out_of_memory(fault, cell_count * sizeof *cells);
    }
    cpu_cell *encoded = (cpu_cell *)(row + stride);
    int at_once = cpu_smaller(ROWS_AT_ONCE, isa->panel);
    for (int first = 0; first < matrix->outputs; first += at_once) {
        int count = cpu_smaller(at_once, matrix->outputs - first);
        for (int r = 0; r < count; r++) {
            memset(row + matrix->inputs, 0, (stride - matrix->inputs) * sizeof *row);
            memcpy(row, weights + (size_t)(first + r) * matrix->inputs, matrix->inputs * sizeof *row);
            cpu_weight_scale scale = isa->encode_weights(encoded + r * stride, row, matrix->inputs, matrix->numbers);
            steps[first + r] = scale.step;
            sums[first + r] = scale.sum;
            excesses[first + r] = scale.excess;
        }
        place_rows(cells, encoded, stride, first, count, matrix->depth, isa->panel);
    }
    free(row);
    matrix->cells = cells;
    matrix->steps = steps;
    matrix->sums = sums;
    matrix->excesses = excesses;
    return true;
}

ht_matrix *cpu_new_matrix(ht_backend *backend, const float *weights, const float *bias, int outputs, int inputs,
                          bool precise, ht_fault *fault) {
    ht_matrix *matrix = cpu_arena_take(&backend->weights, sizeof *matrix, fault);
    if (!matrix) {
        return NULL;
    }
    *matrix = (ht_matrix){outputs, inputs, .bias = copy_padded(backend, bias, 1, outputs, fault)};
    backend->widest_product = cpu_larger(backend->widest_product, outputs);
    if (!matrix->bias) {
        return NULL;
    }
    if (precise) {
        matrix->precise = copy_padded(backend, weights, outputs, inputs, fault);
        return matrix->precise ? matrix : NULL;
    }
    if (!pack(backend, matrix, weights, fault)) {
        return NULL;
    }
    return matrix;
}

/* Sixteen bits lose nothing that a product keeps, and halve the largest thing in a small model. */
static bool shorten_table(ht_backend *backend, ht_table *table, const float *values, int rows, int columns,
                          ht_fault *fault) {
    int16_t *shorts = cpu_arena_take(&backend->weights, rows * table->stride * sizeof *shorts, fault);
    float *steps = copy_padded(backend, NULL, 1, rows, fault);
    float *row = calloc(table->stride, sizeof *row);
    if (!shorts || !steps || !row) {
        free(row);
        return cpu_out_of_memory(fault, rows * table->stride * sizeof *shorts);
    }
    for (int r = 0; r < rows; r++) {
        memcpy(row, values + (size_t)r * columns, columns * sizeof *row);
        steps[r] = backend->isa->shorten(shorts + r * table->stride, row, columns);
    }
    free(row);
    table->shorts = shorts;
    table->steps = steps;
    return true;
}

ht_table *cpu_new_table(ht_backend *backend, const float *values, int rows, int columns, ht_fault *fault) {
    ht_table *table = cpu_arena_take(&backend->weights, sizeof *table, fault);
    if (!table) {
        return NULL;
    }
    table->stride = cpu_padded(columns);
    if (backend->info.numbers != HT_NUMBERS_FP32) {
        return shorten_table(backend, table, values, rows, columns, fault) ? table : NULL;
    }
    table->values = copy_padded(backend, values, rows, columns, fault);
    return table->values ? table : NULL;
}

ht_table *cpu_new_lazy_table(ht_backend *backend, ht_row_reader read_row, void *context, ht_fault *fault) {
    ht_table *table = cpu_arena_take(&backend->weights, sizeof *table, fault);
    if (table) {
        *table = (ht_table){.read_row = read_row, .context = context};
    }
    return table;
}

ht_vector *cpu_new_vector(ht_backend *backend, const float *values, int count, ht_fault *fault) {
    ht_vector *vector = cpu_arena_take(&backend->weights, sizeof *vector, fault);
    /* It may hold rows, and the last of them is read as a padded one. */
    float *copy = copy_padded(backend, NULL, 1, count + CPU_PAD, fault);
    if (!vector || !copy) {
        return NULL;
    }
    *vector = (ht_vector){memcpy(copy, values, count * sizeof *copy), count};
    backend->longest_vector = cpu_larger(backend->longest_vector, count);
    return vector;
}
