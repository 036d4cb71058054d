/* Whatever works along a row: layer norm, activations, and rounding to the numbers that products read. */
#ifndef HT_KERNELS_CPU_SIMD_ROWS_H
#define HT_KERNELS_CPU_SIMD_ROWS_H

#include <float.h>

enum { STRIDE = 4 * LANES }; /* Four vectors at a time hide the latency of a sum, and make one vector of bytes. */

static float dot(const float *a, const float *b, int count) {
    floats sums[4] = {0};
    for (int c = 0; c < count; c += STRIDE) {
        UNROLLED for (int v = 0; v < 4; v++) {
            sums[v] = fused(load(a + c + v * LANES), load(b + c + v * LANES), sums[v]);
        }
    }
    return sum_of_lanes(sums[0] + sums[1] + (sums[2] + sums[3]))[0];
}

static void blend(float *out, const float *a, float a_weight, const float *b, float b_weight, int count) {
    for (int c = 0; c < cpu_padded(count); c += LANES) {
        store(out + c, fused(load(a + c), splat(a_weight), load(b + c) * b_weight));
    }
}

static void modulate(float *out, const float *a, const float *b, int count) {
    for (int c = 0; c < cpu_padded(count); c += LANES) {
        store(out + c, load(a + c) * load(b + c));
    }
}

static void add_shorts(float *out, const int16_t *in, float step, int count) {
    for (int c = 0; c < count; c += LANES) {
        shorts narrow;
        memcpy(&narrow, in + c, sizeof narrow);
        floats wide = __builtin_convertvector(__builtin_convertvector(narrow, ints), floats);
        store(out + c, fused(wide, splat(step), load(out + c)));
    }
}

static void apply_gelu(float *values, int count) {
    for (int c = 0; c < count; c += LANES) {
        store(values + c, gelu(load(values + c)));
    }
}

static void lstm_cell(float *state, float *memory, const float *from_input, const float *from_state, int hidden) {
    enum { INPUT, FORGET, CELL, OUTPUT };
    for (int c = 0; c < hidden; c += LANES) {
        floats gates[4];
        UNROLLED for (int g = 0; g < 4; g++) {
            int place = g * cpu_padded(hidden) + c;
            gates[g] = load(from_input + place) + load(from_state + place);
        }
        floats kept =
            fused(sigmoid(gates[FORGET]), load(memory + c), sigmoid(gates[INPUT]) * hyperbolic_tangent(gates[CELL]));
        store(memory + c, kept);
        store(state + c, sigmoid(gates[OUTPUT]) * hyperbolic_tangent(kept));
    }
}

/* ---- Layer norm ---- */

INLINE floats add_residual(float *out, const float *in, const float *residual, const float *carry, int count) {
    floats sums[2] = {0};
    int c = 0;
    for (; c + 2 * LANES <= count; c += 2 * LANES) {
        UNROLLED for (int v = 0; v < 2; v++) {
            int at = c + v * LANES;
            floats x = residual ? fused(load(residual + at), load(carry + at), load(in + at)) : load(in + at);
            store(out + at, x);
            sums[v] += x;
        }
    }
    for (; c < count; c++) {
        out[c] = residual ? residual[c] * carry[c] + in[c] : in[c];
        sums[0] += first_lanes(splat(out[c]), 1);
    }
    return sum_of_lanes(sums[0] + sums[1]);
}

INLINE floats sum_squares(const float *row, floats mean, int count) {
    floats sums[4] = {0};
    int c = 0;
    for (; c + STRIDE <= count; c += STRIDE) {
        UNROLLED for (int v = 0; v < 4; v++) {
            floats x = load(row + c + v * LANES) - mean;
            sums[v] = fused(x, x, sums[v]);
        }
    }
    for (; c < count; c += LANES) {
        floats x = first_lanes(load(row + c) - mean, count - c);
        sums[0] = fused(x, x, sums[0]);
    }
    return sum_of_lanes(sums[0] + sums[1] + (sums[2] + sums[3]));
}

/* Each step is taken for every row before the next, so that no row waits for its own sums. */
static void normalise(const ht_buffer *out, const ht_buffer *in, const ht_buffer *residual, const float *carry,
                      const ht_norm *norm, cpu_range rows) {
    int count = out->columns;
    float share = 1.0F / count;
    float means[CPU_ROW_BLOCK];
    float factors[CPU_ROW_BLOCK];
    for (int r = rows.first; r < rows.end; r++) {
        floats sum = residual ? add_residual(cpu_row(out, r), cpu_row(in, r), cpu_row(residual, r), carry, count)
                              : add_residual(cpu_row(out, r), cpu_row(in, r), NULL, NULL, count);
        means[r - rows.first] = sum[0] * share;
    }
    for (int r = rows.first; r < rows.end; r++) {
        float variance = sum_squares(cpu_row(out, r), splat(means[r - rows.first]), count)[0] * share;
        factors[r - rows.first] = 1 / sqrtf(variance + norm->epsilon);
    }
    const float *gain = norm->gain->values;
    const float *bias = norm->bias->values;
    for (int r = rows.first; r < rows.end; r++) {
        float *row = cpu_row(out, r);
        float mean = means[r - rows.first];
        float factor = factors[r - rows.first];
        for (int c = 0; c < count; c += LANES) {
            store(row + c, fused((load(row + c) - mean) * factor, load(gain + c), load(bias + c)));
        }
    }
}

/* ---- Rounding ---- */

#ifndef BYTES_IN_TRIPLES
enum { ACTIVATION_LIMIT = UINT8_MAX };
#endif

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
    floats step = higher(splat(FLT_MIN), span * (1.0F / ACTIVATION_LIMIT));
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
            __builtin_prefetch(row + 2 * (size_t)count +
                               c); /* GELU leaves time to fetch the row that is measured next. */
        }
        if (flip) {
            store(cells, (floats)((bits)load(cells) ^ 0x80808080U));
        }
    }
}

static void round_to_bf16(cpu_cell *cells, const float *row, int count) {
    for (int c = 0; c < count; c += 2 * LANES) {
        store(cells + c / 2, join_bf16(load(row + c), load(row + c + LANES)));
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
#ifdef BYTES_IN_TRIPLES
    for (int r = rows.first; r < rows.end; r++) {
        buffer->scales[r].excess = activation_excess(buffer->cells + r * buffer->cell_stride, buffer->columns);
    }
#endif
}

static void encode(const ht_buffer *buffer, cpu_range rows, ht_activation activation) {
    int count = buffer->columns;
    for (int r = rows.first; count % CPU_PAD != 0 && r < rows.end; r++) {
        memset(cpu_row(buffer, r) + count, 0, (cpu_padded(count) - count) * sizeof(float));
    }
    if (activation == HT_ACTIVATION_GELU && buffer->only_rounded && buffer->numbers == HT_NUMBERS_INT8) {
        quantise(buffer, rows, true);
        return;
    }
    for (int r = rows.first; r < rows.end; r++) {
        if (activation == HT_ACTIVATION_GELU) {
            apply_gelu(cpu_row(buffer, r), count);
        }
        if (buffer->cells && buffer->numbers == HT_NUMBERS_BF16) {
            round_to_bf16(buffer->cells + r * buffer->cell_stride, cpu_row(buffer, r), count);
        }
    }
    if (buffer->cells && buffer->numbers == HT_NUMBERS_INT8) {
        quantise(buffer, rows, false);
    }
}

/* The step that takes a row of weights up to `limit`. Not finite if a weight is not. */
INLINE float weight_step(const float *weights, int count, int limit, bool for_products) {
    floats reach = {0};
    floats nan_check = {0};
    for (int c = 0; c < count; c += LANES) {
        floats w = load(weights + c);
        reach = higher(reach, for_products ? weight_reach(w) : magnitude(w));
        nan_check += w * 0;
    }
    return fmaxf(highest_lane(reach)[0] / limit, 1e-20F) + sum_of_lanes(nan_check)[0];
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
#ifdef BYTES_IN_TRIPLES
    scale.excess = shift_weights(cells, count);
#endif
    return scale;
}

static cpu_weight_scale encode_weights(cpu_cell *cells, const float *weights, int count, ht_numbers numbers) {
    if (numbers == HT_NUMBERS_INT8) {
        return round_weights(cells, weights, count);
    }
    if (numbers == HT_NUMBERS_BF16) {
        round_to_bf16(cells, weights, count);
    } else {
        memcpy(cells, weights, cpu_padded(count) * sizeof *weights);
    }
    return (cpu_weight_scale){0};
}

static float shorten(int16_t *out, const float *values, int count) {
    float step = weight_step(values, count, INT16_MAX, false);
    for (int c = 0; c < count; c += LANES) {
        shorts narrow = __builtin_convertvector(nearest(load(values + c) * (1 / step)), shorts);
        memcpy(out + c, &narrow, sizeof narrow);
    }
    return step;
}

#endif
