/* Self-attention and its gradient, one sentence and head at a time, in fp32. A head's size is a multiple of 16. */
#include "vectors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 8 };

typedef struct {
    const long *starts, *lengths;
    long sentences, heads, size;
} layout;

/* One head of one sentence. Matrices have `padded` rows, a multiple of 16. */
typedef struct {
    long length, padded, size;
    float *query, *key, *value, *gradient, *result; /* (padded, size) */
    float *turned;                                  /* (size, padded) */
    float *weights, *weight_gradient;               /* (padded, padded) */
} head;

/* out (rows up to 8, columns) = a × b, where a's element (r, k) is at r × down + k × along. */
static void multiply(const float *a, long down, long along, const float *b, long rows, long depth, long columns,
                     float *out) {
    for (long row = 0; row < rows; row += ROWS) {
        for (long column = 0; column < columns; column += LANES) {
            __m512 sums[ROWS] = {0};
            for (long k = 0; k < depth; k++) {
                __m512 lanes = _mm512_load_ps(b + k * columns + column);
#pragma GCC unroll 8
                for (long r = 0; r < ROWS; r++) {
                    sums[r] += lanes * a[(row + r) * down + k * along];
                }
            }
#pragma GCC unroll 8
            for (long r = 0; r < ROWS; r++) {
                _mm512_store_ps(out + (row + r) * columns + column, sums[r]);
            }
        }
    }
}

/* out (length, padded) = a × bᵀ */
static void multiply_turned(const head *h, const float *a, const float *b, float *out) {
    for (long first = 0; first < h->padded; first += LANES) {
        for (long k = 0; k < h->size; k++) {
#pragma GCC unroll 16
            for (long row = first; row < first + LANES; row++) {
                h->turned[k * h->padded + row] = b[row * h->size + k];
            }
        }
    }
    multiply(a, h->size, 1, h->turned, h->length, h->size, h->padded, out);
}

static void take(const head *h, const bf16 *from, long stride, float *to) {
    for (long row = 0; row < h->length; row++) {
        for (long k = 0; k < h->size; k += LANES) {
            __builtin_prefetch(from + row * stride + h->size + k); /* The next head's. */
            _mm512_store_ps(to + row * h->size + k, load(from + row * stride + k));
        }
    }
    memset(to + h->length * h->size, 0, (size_t)((h->padded - h->length) * h->size) * sizeof *to);
}

/* to = square × b, or squareᵀ × b. */
static void give(const head *h, const float *square, bool turned, const float *b, bf16 *to, long stride) {
    multiply(square, turned ? 1 : h->padded, turned ? h->padded : 1, b, h->length, h->length, h->size, h->result);
    for (long row = 0; row < h->length; row++) {
        for (long k = 0; k < h->size; k += LANES) {
            store(to + row * stride + k, _mm512_load_ps(h->result + row * h->size + k));
        }
    }
}

static void softmax(float *row, long length, float scale) {
    __m512 peak = _mm512_set1_ps(-INFINITY), total = _mm512_setzero_ps();
    for (long k = 0; k < length; k += LANES) {
        peak = _mm512_mask_max_ps(peak, first_lanes(length - k), peak, _mm512_load_ps(row + k));
    }
    float most = _mm512_reduce_max_ps(peak);
    for (long k = 0; k < length; k += LANES) {
        __m512 power = exponential((_mm512_load_ps(row + k) - most) * scale);
        power = _mm512_maskz_mov_ps(first_lanes(length - k), power);
        _mm512_store_ps(row + k, power);
        total += power;
    }
    float inverse = 1 / _mm512_reduce_add_ps(total);
    for (long k = 0; k < length; k += LANES) {
        _mm512_store_ps(row + k, _mm512_load_ps(row + k) * inverse);
    }
}

static void softmax_gradient(const float *weights, float *row, long length, float scale) {
    __m512 total = _mm512_setzero_ps();
    for (long k = 0; k < length; k += LANES) {
        total += _mm512_load_ps(weights + k) * _mm512_load_ps(row + k);
    }
    float mean = _mm512_reduce_add_ps(total);
    for (long k = 0; k < length; k += LANES) {
        _mm512_store_ps(row + k, _mm512_load_ps(weights + k) * (_mm512_load_ps(row + k) - mean) * scale);
    }
}

static void attend(const head *h, long hidden, const bf16 *qkv, const bf16 *gradient, bf16 *out) {
    float scale = 1 / sqrtf((float)h->size);
    take(h, qkv, 3 * hidden, h->query);
    take(h, qkv + hidden, 3 * hidden, h->key);
    take(h, qkv + 2 * hidden, 3 * hidden, h->value);
    multiply_turned(h, h->query, h->key, h->weights);
    for (long row = 0; row < h->length; row++) {
        softmax(h->weights + row * h->padded, h->length, scale);
    }
    if (!gradient) {
        give(h, h->weights, false, h->value, out, hidden);
        return;
    }
    take(h, gradient, hidden, h->gradient);
    multiply_turned(h, h->gradient, h->value, h->weight_gradient);
    for (long row = 0; row < h->length; row++) {
        softmax_gradient(h->weights + row * h->padded, h->weight_gradient + row * h->padded, h->length, scale);
    }
    give(h, h->weight_gradient, false, h->key, out, 3 * hidden);
    give(h, h->weight_gradient, true, h->query, out + hidden, 3 * hidden);
    give(h, h->weights, true, h->gradient, out + 2 * hidden, 3 * hidden);
}

/* Writes the context to `out` or, given the context's `gradient`, that of `qkv`. False if memory ran out. */
bool attention(const layout *l, const bf16 *qkv, const bf16 *gradient, bf16 *out) {
    long hidden = l->heads * l->size;
    bool whole = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : whole)
    for (long sentence = 0; sentence < l->sentences; sentence++) {
        long start = l->starts[sentence], padded = round_up(l->lengths[sentence], LANES), part = padded * l->size;
        float *m = aligned_alloc(sizeof(__m512), (size_t)(6 * part + 2 * padded * padded) * sizeof *m);
        if (!m) {
            whole = false;
            continue;
        }
        head h = {.length = l->lengths[sentence],
                  .padded = padded,
                  .size = l->size,
                  .query = m,
                  .key = m + part,
                  .value = m + 2 * part,
                  .gradient = m + 3 * part,
                  .result = m + 4 * part,
                  .turned = m + 5 * part,
                  .weights = m + 6 * part,
                  .weight_gradient = m + 6 * part + padded * padded};
        for (long first = 0; first < hidden; first += l->size) {
            long in_qkv = start * 3 * hidden + first, in_context = start * hidden + first;
            attend(&h, hidden, qkv + in_qkv, gradient ? gradient + in_context : NULL,
                   out + (gradient ? in_qkv : in_context));
        }
        free(m);
    }
    return whole;
}
