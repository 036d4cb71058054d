/*
 * Matrix products on tiles. A block of 32 rows by one panel keeps its sums in four of them. While the tiles work on
 * one block, the vector units scale and store the block before, and fetch a part of the next panel.
 */
#ifndef HT_KERNELS_CPU_SIMD_AMX_PRODUCTS_H
#define HT_KERNELS_CPU_SIMD_AMX_PRODUCTS_H

enum { BLOCK = 2 * SIDE };

/* Sums that have left the tiles, and what it takes to finish them. */
typedef struct {
    const floats *sums, *end; /* Two vectors a row. */
    const cpu_scale *scale;
    float *out;
    size_t stride;
    floats bias[2], steps[2], totals[2];
} unfinished;

INLINE void finish_rows(unfinished *rest, int most, ht_numbers numbers) {
    for (; most > 0 && rest->sums < rest->end; most--, rest->sums += 2, rest->scale++, rest->out += rest->stride) {
        cpu_scale scale = numbers == HT_NUMBERS_INT8 ? *rest->scale : (cpu_scale){0};
        UNROLLED for (int v = 0; v < 2; v++) {
            floats x = finish_sums(rest->sums[v], numbers, scale, &rest->totals[v], &rest->steps[v], &rest->bias[v]);
            store(rest->out + v * LANES, x);
            __builtin_prefetch(rest->out + BLOCK * rest->stride + v * LANES, 1, 3);
        }
    }
}

#define TILE_ADD_PRODUCTS(sums, a, b, numbers)  \
    do {                                        \
        if ((numbers) == HT_NUMBERS_INT8) {     \
            TILE_ADD_BYTE_PRODUCTS(sums, a, b); \
        } else {                                \
            TILE_ADD_BF16_PRODUCTS(sums, a, b); \
        }                                       \
    } while (0)

INLINE void advance_block(const cpu_cell *in, size_t stride, const cpu_cell *weights, bool tall, ht_numbers numbers) {
    TILE_STREAM(4, in, stride);
    TILE_LOAD(6, weights, BLOCK);
    TILE_ADD_PRODUCTS(0, 4, 6, numbers);
    TILE_LOAD(7, weights + SIDE, BLOCK);
    TILE_ADD_PRODUCTS(1, 4, 7, numbers);
    if (tall) {
        TILE_STREAM(5, in + SIDE * stride, stride);
        TILE_ADD_PRODUCTS(2, 5, 6, numbers);
        TILE_ADD_PRODUCTS(3, 5, 7, numbers);
    }
}

INLINE void empty_tiles(floats sums[2 * BLOCK], bool tall) {
    TILE_STORE(0, sums, BLOCK);
    TILE_STORE(1, sums + 1, BLOCK);
    if (tall) {
        TILE_STORE(2, sums + BLOCK, BLOCK);
        TILE_STORE(3, sums + BLOCK + 1, BLOCK);
    }
}

INLINE void multiply_blocks(const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, int panel,
                            cpu_range rows, ht_numbers numbers) {
    const int depth = matrix->depth;
    const size_t stride = in->cell_stride;
    const cpu_cell *weights = matrix->cells + (size_t)panel * depth * BLOCK;
    uintptr_t ahead = (uintptr_t)(weights + (size_t)depth * BLOCK); /* It may lie past the weights. */
    const int lines_a_step = cpu_parts(BLOCK, cpu_parts(rows.end - rows.first, BLOCK));
    const int rows_a_step = cpu_parts(BLOCK, depth / SIDE);
    floats sums[2 * BLOCK];
    unfinished rest = {sums, sums, in->scales + rows.first, cpu_row(out, rows.first) + panel * BLOCK,
                       .stride = out->stride};
    UNROLLED for (int v = 0; v < 2; v++) {
        rest.bias[v] = load(matrix->bias + panel * BLOCK + v * LANES);
        rest.steps[v] = load(matrix->steps + panel * BLOCK + v * LANES);
        rest.totals[v] = load(matrix->sums + panel * BLOCK + v * LANES);
    }
    for (int row = rows.first; row < rows.end; row += BLOCK) {
        int height = cpu_smaller(BLOCK, rows.end - row);
        const cpu_cell *cells = in->cells + row * stride;
        TILE_ZERO(0);
        TILE_ZERO(1);
        TILE_ZERO(2);
        TILE_ZERO(3);
        for (int k = 0; k < depth; k += SIDE) {
            advance_block(cells + k, stride, weights + k * BLOCK, height > SIDE, numbers);
            for (int line = 0; line < lines_a_step; line++, ahead += 64) {
                __builtin_prefetch((const void *)ahead, 0, 2); // NOLINT(performance-no-int-to-ptr)
            }
            finish_rows(&rest, rows_a_step, numbers);
        }
        empty_tiles(sums, height > SIDE);
        rest.sums = sums;
        rest.end = sums + 2 * height;
    }
    finish_rows(&rest, BLOCK, numbers);
}

static void multiply_on_tiles(const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, int panel,
                              cpu_range rows) {
    shape_tiles();
    if (matrix->numbers == HT_NUMBERS_INT8) {
        multiply_blocks(out, in, matrix, panel, rows, HT_NUMBERS_INT8);
    } else {
        multiply_blocks(out, in, matrix, panel, rows, HT_NUMBERS_BF16);
    }
}

#endif
