/* What an encoder layer does between its products, each in one pass over bf16. Widths are multiples of 16. */
#include "vectors.h"

#include <math.h>

/* GELU in its tanh form, which differs from erf's by less than bf16 resolves. With `gradient`, the input's gradient. */
void gelu(const bf16 *x, const bf16 *gradient, bf16 *out, long count) {
    const float linear = 1.5957691F, cubic = 0.0713548F;
#pragma omp parallel for
    for (long i = 0; i < count; i += LANES) {
        __m512 value = load(x + i), square = value * value;
        __m512 gate = _mm512_rcp14_ps(1 + exponential(-value * (linear + cubic * square)));
        if (gradient) {
            store(out + i, load(gradient + i) * gate * (1 + value * (1 - gate) * (linear + 3 * cubic * square)));
        } else {
            store(out + i, value * gate);
        }
    }
}

/* out = norm(x + y × mask). `normal` (before gain and bias) and `inverse_deviation` are kept for the gradient. */
typedef struct {
    long rows, width;
    const bf16 *mask;
    const float *gain;
    bf16 *normal;
    float *inverse_deviation;
} residual_norm;

static inline __m512 mask_at(const residual_norm *n, long at) {
    return n->mask ? load(n->mask + at) : _mm512_set1_ps(1);
}

void add_and_norm(const residual_norm *n, const bf16 *x, const bf16 *y, const float *bias, float eps, bf16 *out) {
    long vectors = n->width / LANES;
#pragma omp parallel for
    for (long row = 0; row < n->rows; row++) {
        __m512 sums[vectors], total = _mm512_setzero_ps(), squares = _mm512_setzero_ps();
        for (long v = 0, at = row * n->width; v < vectors; v++, at += LANES) {
            sums[v] = load(x + at) + load(y + at) * mask_at(n, at);
            total += sums[v];
        }
        float mean = _mm512_reduce_add_ps(total) / (float)n->width;
        for (long v = 0; v < vectors; v++) {
            squares += (sums[v] - mean) * (sums[v] - mean);
        }
        float inverse = 1 / sqrtf(_mm512_reduce_add_ps(squares) / (float)n->width + eps);
        n->inverse_deviation[row] = inverse;
        for (long v = 0, at = row * n->width; v < vectors; v++, at += LANES) {
            __m512 normal = (sums[v] - mean) * inverse;
            store(n->normal + at, normal);
            store(out + at, normal * _mm512_loadu_ps(n->gain + v * LANES) + _mm512_loadu_ps(bias + v * LANES));
        }
    }
}

/* `of_gain` and `of_bias` are added to, which is why this is not threaded. */
void add_and_norm_gradient(const residual_norm *n, const bf16 *gradient, bf16 *of_x, bf16 *of_y, float *of_gain,
                           float *of_bias) {
    for (long row = 0; row < n->rows; row++) {
        __m512 total = _mm512_setzero_ps(), along = _mm512_setzero_ps();
        for (long k = 0, at = row * n->width; k < n->width; k += LANES, at += LANES) {
            __m512 given = load(gradient + at), normal = load(n->normal + at);
            _mm512_storeu_ps(of_gain + k, _mm512_loadu_ps(of_gain + k) + given * normal);
            _mm512_storeu_ps(of_bias + k, _mm512_loadu_ps(of_bias + k) + given);
            total += given * _mm512_loadu_ps(n->gain + k);
            along += given * _mm512_loadu_ps(n->gain + k) * normal;
        }
        float mean = _mm512_reduce_add_ps(total) / (float)n->width;
        float slope = _mm512_reduce_add_ps(along) / (float)n->width;
        for (long k = 0, at = row * n->width; k < n->width; k += LANES, at += LANES) {
            __m512 scaled = load(gradient + at) * _mm512_loadu_ps(n->gain + k);
            __m512 result = (scaled - mean - load(n->normal + at) * slope) * n->inverse_deviation[row];
            store(of_x + at, result);
            store(of_y + at, result * mask_at(n, at));
        }
    }
}
