/* Rounds rows of activations and of weights to bytes. */
#ifndef HT_KERNELS_CPU_SIMD_BYTES_H
#define HT_KERNELS_CPU_SIMD_BYTES_H

#include <float.h>

/* Bytes span the row from its lowest value to its highest, so GELU's one-sided rows use all of them, and one
 * byte stands for exactly 0. A row that is not finite gets a step that is not, which products pass on.
 * `before_gelu`: the span must hold the row's GELU, which is below the row's highest value. */
INLINE cpu_scale measure(const float *row, int count, bool before_gelu) {
    floats lows[2] = {0};
    floats highs[2] = {0};
    floats nan_checks[2] = {0};
    for (int c = 0; c < count; c += STRIDE) {
        UNROLLED for (int v = 0; v < 2; v++) {
            floats a = load(row + c + 2 * v * LANES);
            floats b = load(row + c + (2 * v + 1) * LANES);
            lows[v] = lower(lows[v], lower(a, b));
            highs[v] = higher(highs[v], higher(a, b));
            nan_checks[v] = fused(a, b, nan_checks[v]);
        }
    }
    floats nan_check = (nan_checks[0] + nan_checks[1]) * 0;
    floats depth = before_gelu ? splat(GELU_DEPTH) : highest_lane(-lower(lows[0], lows[1]));
    floats span = highest_lane(higher(highs[0], highs[1])) + depth + sum_of_lanes(nan_check);
    floats step = higher(splat(FLT_MIN), span * (1.0F / UINT8_MAX));
    return (cpu_scale){.step = step[0], .zero = __builtin_convertvector(nearest(depth / step), floats)[0] - BYTE_ZERO};
}

/* Signed bytes are made as unsigned ones, and their top bits flipped. */
INLINE void round_to_bytes(cpu_cell *cells, const float *row, int count, float factor, float zero, bool through_gelu,
                           bool flip) {
    const scaled_gelu curve = scale_gelu(factor, zero);
    for (const float *end = row + count; row < end; row += STRIDE, cells += LANES) {
        ints rounded[4];
        UNROLLED for (int v = 0; v < 4; v++) {
            floats x = load(row + v * LANES);
            rounded[v] = nearest(through_gelu ? rough_gelu(x, &curve) : fused(x, splat(factor), splat(zero)));
        }
        store_bytes(cells, rounded);
        UNROLLED for (int c = 0; through_gelu && c < STRIDE; c += 16) {
            /* GELU leaves time to fetch the row that is measured next. */
            __builtin_prefetch(row + 2 * (size_t)count + c);
        }
        if (flip) {
            store(cells, (floats)((bits)load(cells) ^ 0x80808080U));
        }
    }
}

/* Measuring keeps a row ahead, so that rounding does not wait for it and finds its row in the cache. */
INLINE void quantise(const ht_buffer *buffer, cpu_range rows, bool through_gelu) {
    for (int r = rows.first, measured = r; r < rows.end; r++) {
        for (; measured < cpu_smaller(r + 2, rows.end); measured++) {
            buffer->scales[measured] = measure(cpu_row(buffer, measured), buffer->columns, through_gelu);
        }
        cpu_scale scale = buffer->scales[r];
        round_to_bytes(buffer->cells + r * buffer->cell_stride, cpu_row(buffer, r), buffer->columns, 1 / scale.step,
                       scale.zero + BYTE_ZERO, through_gelu, BYTE_ZERO != 0);
    }
}

static cpu_weight_scale round_weights(cpu_cell *cells, const float *weights, int count) {
    cpu_weight_scale scale = {.step = weight_step(weights, count, WEIGHT_LIMIT, true)};
    round_to_bytes(cells, weights, count, 1 / scale.step, 128, false, true);
    floats total = {0};
    floats wanted = {0};
    floats kept = {0};
    for (int c = 0; c < count; c += LANES) {
        floats w = load(weights + c);
        ints bytes = nearest(fused(w, splat(1 / scale.step), splat(128)));
        floats rounded = __builtin_convertvector(bytes, floats) - 128;
        floats exact = w * (1 / scale.step);
        total += rounded;
        wanted = fused(exact, exact, wanted);
        kept = fused(exact, rounded, kept);
    }
    scale.sum = -sum_of_lanes(total)[0];
    /* Weights that were stored as bytes round unevenly: at half as many levels, every odd one moves away from zero.
     * So the step is fitted to keep the row's length along its own direction. */
    if (sum_of_lanes(kept)[0] > 0) {
        scale.step *= sum_of_lanes(wanted)[0] / sum_of_lanes(kept)[0];
    }
    return scale;
}

#endif
