/* Whatever works along a row of floats: sums, activations and layer norm. */
#ifndef HT_KERNELS_CPU_SIMD_ROWS_H
#define HT_KERNELS_CPU_SIMD_ROWS_H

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

static float shorten(int16_t *out, const float *values, int count) {
    float step = weight_step(values, count, INT16_MAX, false);
    for (int c = 0; c < count; c += LANES) {
        shorts narrow = __builtin_convertvector(nearest(load(values + c) * (1 / step)), shorts);
        memcpy(out + c, &narrow, sizeof narrow);
    }
    return step;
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

#endif
