/* Rounds rotated rows to the seven bits that winograd.h takes, in place of bytes.h. */
#ifndef HT_KERNELS_CPU_SIMD_WINOGRAD_BYTES_H
#define HT_KERNELS_CPU_SIMD_WINOGRAD_BYTES_H

#include "kernels/cpu/simd/hadamard.h"

#include <float.h>

/* How many vectors are rotated together: 16, 8 or 4, or 1 if none of those divides the row. */
INLINE int rotation_size(int count) {
    int size = MOST_ROTATED;
    while (size >= 4 && count % (size * LANES) != 0) {
        size /= 2;
    }
    return size >= 4 ? size : 1;
}

INLINE floats larger_magnitude(floats a, floats b) {
    enum { LARGER_MAGNITUDE_WITHOUT_SIGN = 0xB };
    return _mm512_range_ps(a, b, LARGER_MAGNITUDE_WITHOUT_SIGN);
}

/* The step for a row once it is rotated. It is not finite if the row is not. With `through_gelu` the row is replaced
 * by its rotated GELU, which costs too much to work out twice. */
INLINE float measure(float *row, int count, int rotation, bool through_gelu) {
    const scaled_gelu curve = scale_gelu(1, 0);
    floats reach[2] = {0};
    floats nan_check = {0};
    for (const float *end = row + count; row < end; row += block_size(rotation) * LANES) {
        floats block[MOST_ROTATED];
        UNROLLED for (int v = 0; v < block_size(rotation); v++) {
            block[v] = through_gelu ? rough_gelu(load(row + v * LANES), &curve) : load(row + v * LANES);
        }
        rotate(block, rotation);
        UNROLLED for (int v = 0; v < block_size(rotation); v++) {
            reach[v % 2] = larger_magnitude(reach[v % 2], block[v]);
        }
        UNROLLED for (int v = 0; v < block_size(rotation); v++) {
            if (v % rotation == 0) { /* This one is the sum of those that were rotated with it. */
                nan_check = fused(block[v], splat(0), nan_check);
            }
            if (through_gelu) {
                store(row + v * LANES, block[v]);
            }
        }
    }
    /* As an unsigned integer, a NaN is above every number. */
    floats highest = larger_magnitude(reach[0], reach[1]) + nan_check;
    highest = (floats)_mm512_set1_epi32((int)_mm512_reduce_max_epu32((__m512i)highest));
    return higher(splat(FLT_MIN), highest * (1.0F / ACTIVATION_ZERO))[0];
}

/* Measuring keeps a row ahead, so that rounding does not wait for it and finds its row in the cache. */
INLINE void quantise_rotated(const ht_buffer *buffer, cpu_range rows, int rotation, bool through_gelu) {
    int count = buffer->columns;
    for (int r = rows.first, measured = r; r < rows.end; r++) {
        for (; measured < cpu_smaller(r + 2, rows.end); measured++) {
            buffer->scales[measured].step = measure(cpu_row(buffer, measured), count, rotation, through_gelu);
        }
        int remaining = through_gelu ? 1 : rotation; /* `measure` leaves a GELU row rotated. */
        round_to_bytes(buffer->cells + r * buffer->cell_stride, cpu_row(buffer, r), count, remaining,
                       splat(1 / buffer->scales[r].step), ACTIVATION_ZERO);
    }
}

INLINE void quantise(const ht_buffer *buffer, cpu_range rows, bool through_gelu) {
    UNROLLED for (int stages = 0; stages <= MOST_STAGES; stages++) {
        if (stages != 1 && 1 << stages == rotation_size(buffer->columns)) {
            quantise_rotated(buffer, rows, 1 << stages, through_gelu);
        }
    }
    for (int r = rows.first; r < rows.end; r++) {
        buffer->scales[r].excess = activation_excess(buffer->cells + r * buffer->cell_stride, buffer->columns);
    }
}

static cpu_weight_scale round_weights(cpu_cell *cells, float *weights, int count) {
    UNROLLED for (int stages = 2; stages <= MOST_STAGES; stages++) {
        if (1 << stages == rotation_size(count)) {
            rotate_in_place(weights, count, 1 << stages);
        }
    }
    float step = weight_step(weights, count, WEIGHT_LIMIT, true);
    round_to_bytes(cells, weights, count, 1, splat(1 / step), WEIGHT_LIMIT);
    /* The rotation has made both factors of the product √size times as large. */
    return (cpu_weight_scale){.step = step / rotation_size(count), .excess = shift_weights(cells, count)};
}

#endif
