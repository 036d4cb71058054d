/*
 * Scales rotated rows so that the 16-bit sums of short_sums.h cannot overflow.
 *
 * One such sum takes 32 values of a block: those in lanes 0, 1, 4 and 5 of its eight vectors, or those in the others.
 * By the Cauchy-Schwarz inequality it is at most the norm of those activations times the norm of those weights, so
 * each row is scaled to keep its norms within NORM_LIMIT. That leaves about seven and a half bits.
 */
#ifndef HT_KERNELS_CPU_SIMD_BOUNDED_BYTES_H
#define HT_KERNELS_CPU_SIMD_BOUNDED_BYTES_H

#include <float.h>

enum {
    ACTIVATION_ZERO = 128,
    WEIGHT_ZERO = 128,
    NORM_LIMIT = 178, /* Rounding may add √32 / 2 to it. */
    PAIR_LIMIT = 127, /* For the magnitudes of two neighbouring weights together. Rounding may add 1. */
    BLOCK_VECTORS = 4 * BLOCK / LANES,
};

enum { OF_NORM, OF_VALUE }; /* A reach is the highest square so far of a sum's norm, and of one value. */

_Static_assert(LANES == 8, "add_reach gathers each sum from eight lanes");
_Static_assert((NORM_LIMIT + 3) * (NORM_LIMIT + 3) <= INT16_MAX, "a block's sum must fit in 16 bits");
_Static_assert((PAIR_LIMIT + 1) * UINT8_MAX <= INT16_MAX, "vpmaddubsw must not saturate");
_Static_assert(4 * BLOCK == CPU_PAD, "a padded row must be whole blocks");

INLINE int rotated_count(int count) {
    return cpu_padded(count);
}

/* The values are whole blocks, since a padded row is always rotated by 8 or 16 vectors. */
INLINE void add_reach(floats reach[2], const floats *values, int vectors) {
    UNROLLED for (int first = 0; first + BLOCK_VECTORS <= vectors; first += BLOCK_VECTORS) {
        floats squares[BLOCK_VECTORS];
        UNROLLED for (int v = 0; v < BLOCK_VECTORS; v++) {
            squares[v] = values[first + v] * values[first + v];
        }
        floats sum = squares[0];
        floats highest = squares[0];
        UNROLLED for (int v = 1; v < BLOCK_VECTORS; v++) {
            sum += squares[v];
            highest = higher(highest, squares[v]);
        }
        sum += swap_neighbours(sum);
        reach[OF_NORM] = higher(reach[OF_NORM], sum + _mm256_permute2f128_ps(sum, sum, 1));
        reach[OF_VALUE] = higher(reach[OF_VALUE], highest);
    }
}

INLINE float step_for_reach(const floats reach[2], floats nan_check) {
    floats squared =
        higher(reach[OF_NORM] * (1.0F / (NORM_LIMIT * NORM_LIMIT)), reach[OF_VALUE] * (1.0F / (INT8_MAX * INT8_MAX)));
    return sqrtf(higher(splat(FLT_MIN), highest_lane(squared))[0]) + sum_of_lanes(nan_check)[0];
}

static float rotated_weight_step(const float *weights, int count) {
    floats reach[2] = {0};
    for (int c = 0; c < count; c += 4 * BLOCK) {
        floats block[BLOCK_VECTORS];
        memcpy(block, weights + c, sizeof block);
        add_reach(reach, block, BLOCK_VECTORS);
    }
    float for_pairs = weight_step(weights, count, PAIR_LIMIT, true);
    /* `higher` passes on a NaN only in its second argument. */
    return higher(splat(step_for_reach(reach, splat(0))), splat(for_pairs))[0];
}

/* Makes a row of weights signed, and puts the starts of its sums before each block. Blocks grow in place, so the
 * last goes first. No excess is left. */
static int32_t shift_weights(cpu_cell *cells, int count) {
    for (int b = count / (4 * BLOCK) - 1; b >= 0; b--) {
        uint8_t bytes[4 * BLOCK];
        uint16_t starts[2] = {0};
        memcpy(bytes, cells + b * BLOCK, sizeof bytes);
        for (int i = 0; i < 4 * BLOCK; i++) {
            int weight = bytes[i] - WEIGHT_ZERO;
            starts[i / 2 % 2] -= (uint16_t)(ACTIVATION_ZERO * weight); /* Each half of a cell has its own sum. */
            bytes[i] = (uint8_t)weight;
        }
        cpu_cell *block = cells + b * (1 + BLOCK);
        memcpy(block, starts, sizeof starts);
        memcpy(block + 1, bytes, sizeof bytes);
    }
    return 0;
}

#endif
