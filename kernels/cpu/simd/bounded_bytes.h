/*
 * Rounds rotated rows to bytes, in place of bytes.h, so that the 16-bit sums of short_sums.h cannot overflow.
 *
 * One such sum takes a group of 32 values of a block: those in lanes 0, 1, 4 and 5 of its eight vectors, or those in
 * the others. By the Cauchy-Schwarz inequality it is at most the norm of those activations times the norm of those
 * weights, so both are kept within NORM_LIMIT. That leaves about seven and a half bits.
 *
 * A row of weights has one step. Each group of activations has its own, a whole multiple of its row's, so a large
 * activation takes levels only from its group.
 */
#ifndef HT_KERNELS_CPU_SIMD_BOUNDED_BYTES_H
#define HT_KERNELS_CPU_SIMD_BOUNDED_BYTES_H

#include "kernels/cpu/simd/hadamard.h"

enum {
    ZERO_BYTE = 128,
    NORM_LIMIT = 178, /* Rounding may add √32 / 2 to it. */
    PAIR_LIMIT = 127, /* For the magnitudes of two neighbouring weights together. Rounding may add 1. */
    BLOCK_VALUES = 4 * BLOCK,
    ROTATION = 4,
};

_Static_assert(LANES == 8, "a group is gathered from eight lanes");
_Static_assert((NORM_LIMIT + 3) * (NORM_LIMIT + 3) <= INT16_MAX, "a block's sum must fit in 16 bits");
_Static_assert((PAIR_LIMIT + 1) * UINT8_MAX <= INT16_MAX, "vpmaddubsw must not saturate");
_Static_assert((int)BLOCK_VALUES == (int)CPU_PAD, "a padded row must be whole blocks");

INLINE floats swap_halves(floats x) {
    return _mm256_permute2f128_ps(x, x, 1);
}

/* The sum of each lane's squares over a block. With `through_gelu` the block is first replaced by its GELU. */
INLINE floats lane_squares(float *block, bool through_gelu) {
    const scaled_gelu curve = scale_gelu(1, 0);
    floats sums[2] = {splat(1e-30F)}; /* So that a block of zeros has a step too. */
    UNROLLED for (int v = 0; v < BLOCK_VALUES / LANES; v++) {
        floats x = load(block + v * LANES);
        if (through_gelu) {
            x = rough_gelu(x, &curve);
            store(block + v * LANES, x);
        }
        sums[v % 2] = fused(x, x, sums[v % 2]);
    }
    return sums[0] + sums[1];
}

/* These two give the square of the least step for each lane's group, once that is rotated. */

INLINE floats squared_step_for_norm(floats squares) {
    floats sums = squares + swap_neighbours(squares);
    return (sums + swap_halves(sums)) * ((float)ROTATION / (NORM_LIMIT * NORM_LIMIT));
}

/* No value is above its lane's norm. That costs less than the values' maximum, and half a bit in a group at most. */
INLINE floats squared_step_for_byte(floats squares) {
    floats highest = higher(squares, swap_neighbours(squares));
    return higher(highest, swap_halves(highest)) * ((float)ROTATION / (INT8_MAX * INT8_MAX));
}

/* The row's step, which is not finite if the row is not. Each block's first cells are left with its squared steps,
 * until round_blocks overwrites them. */
INLINE float measure(cpu_cell *cells, float *row, int blocks, bool through_gelu) {
    floats highest = {0};
    floats nan_check = {0};
    for (int b = 0; b < blocks; b++, cells += STORED_BLOCK, row += BLOCK_VALUES) {
        floats squares = lane_squares(row, through_gelu);
        floats steps = higher(squared_step_for_byte(squares), squared_step_for_norm(squares));
        store(cells, steps);
        highest = higher(highest, steps);
        nan_check = fused(steps, splat(0), nan_check);
    }
    /* Each block adds two 16-bit sums times their multiples to a 32-bit sum. round_blocks may add one to a multiple. */
    int most_multiple = INT16_MAX / blocks - 1;
    return sqrtf(highest_lane(highest)[0]) / most_multiple + sum_of_lanes(nan_check)[0];
}

INLINE void round_blocks(cpu_cell *cells, const float *row, int blocks, float step) {
    float factor = 1 / step;
    for (int b = 0; b < blocks; b++, cells += STORED_BLOCK, row += BLOCK_VALUES) {
        floats least = _mm256_sqrt_ps(load(cells));
        ints multiples = nearest(fused(least, splat(factor), splat(1)));
        cells[0] = (cpu_cell)multiples[0] | (cpu_cell)multiples[2] << 16; /* A lane of each group. */
        round_to_bytes(cells + BLOCK_HEADER, row, BLOCK_VALUES, ROTATION,
                       factor / __builtin_convertvector(multiples, floats), ZERO_BYTE);
    }
}

/* Measuring keeps a row ahead, so that rounding does not wait for it and finds its row in the cache. */
INLINE void quantise(const ht_buffer *buffer, cpu_range rows, bool through_gelu) {
    int blocks = cpu_parts(buffer->columns, BLOCK_VALUES);
    for (int r = rows.first, next = r; r < rows.end; r++) {
        for (; next < cpu_smaller(r + 2, rows.end); next++) {
            cpu_cell *cells = buffer->cells + next * buffer->cell_stride;
            buffer->scales[next].step = measure(cells, cpu_row(buffer, next), blocks, through_gelu);
        }
        round_blocks(buffer->cells + r * buffer->cell_stride, cpu_row(buffer, r), blocks, buffer->scales[r].step);
    }
}

/* Makes a block of weights signed, and puts the starts of its two sums in its header. */
static void shift_weights(cpu_cell *block) {
    uint8_t *bytes = (uint8_t *)(block + BLOCK_HEADER);
    uint16_t starts[2] = {0};
    for (int i = 0; i < BLOCK_VALUES; i++) {
        int weight = bytes[i] - ZERO_BYTE;
        starts[i / 2 % 2] -= (uint16_t)(ZERO_BYTE * weight); /* Each half of a cell has its own sum. */
        bytes[i] = (uint8_t)weight;
    }
    memcpy(block, starts, sizeof starts);
}

static cpu_weight_scale round_weights(cpu_cell *cells, float *weights, int inputs) {
    int count = cpu_padded(inputs);
    floats highest = {0};
    for (int c = 0; c < count; c += BLOCK_VALUES) {
        highest = higher(highest, squared_step_for_norm(lane_squares(weights + c, false)));
    }
    rotate_in_place(weights, count, ROTATION);
    float for_pairs = weight_step(weights, count, PAIR_LIMIT, true);
    /* `higher` passes on a NaN only in its second argument. */
    float step = higher(splat(sqrtf(highest_lane(highest)[0])), splat(for_pairs))[0];
    for (int c = 0; c < count; c += BLOCK_VALUES, cells += STORED_BLOCK) {
        round_to_bytes(cells + BLOCK_HEADER, weights + c, BLOCK_VALUES, 1, splat(1 / step), ZERO_BYTE);
        shift_weights(cells);
    }
    /* The rotation has made both factors of the product √ROTATION times as large. */
    return (cpu_weight_scale){.step = step / ROTATION};
}

#endif
