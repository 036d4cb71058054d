/* Sums across lanes, and the curves of a neural network. All of them pass a NaN on. */
#ifndef HT_KERNELS_CPU_SIMD_FUNCTIONS_H
#define HT_KERNELS_CPU_SIMD_FUNCTIONS_H

#include <math.h>

#ifndef HAS_BF16
/* So that the same kernels compile everywhere. isa.c never lets these be reached. */
#define add_bf16_products(sums, a, w) (sums)
#define join_bf16(a, b) ((a) + (b))
#define zip_bf16(a, b) ((a) + (b))
#endif

/* These leave their answer in every lane. */

INLINE floats sum_of_lanes(floats x) {
    UNROLLED for (int width = LANES; width > 1; width /= 2) {
        x = zip_low(x, x) + zip_high(x, x);
    }
    return x;
}

INLINE floats highest_lane(floats x) {
    UNROLLED for (int width = LANES; width > 1; width /= 2) {
        x = higher(zip_low(x, x), zip_high(x, x));
    }
    return x;
}

/* Zeros in all but the first `count` lanes. */
INLINE floats first_lanes(floats x, int count) {
    static const int32_t places[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (floats)((ints)x & ((ints)load(places) < count));
}

INLINE void transpose(floats rows[LANES]) {
    UNROLLED for (int width = LANES; width > 1; width /= 2) {
        floats zipped[LANES];
        UNROLLED for (int r = 0; r < LANES / 2; r++) {
            zipped[2 * r] = zip_low(rows[r], rows[r + LANES / 2]);
            zipped[2 * r + 1] = zip_high(rows[r], rows[r + LANES / 2]);
        }
        UNROLLED for (int r = 0; r < LANES; r++) {
            rows[r] = zipped[r];
        }
    }
}

/* The highest power comes first. */
INLINE floats polynomial(floats x, const float *terms, int count) {
    floats sum = splat(terms[0]);
    UNROLLED for (int i = 1; i < count; i++) {
        sum = fused(sum, x, splat(terms[i]));
    }
    return sum;
}

/* 2^x for x up to 127, within 2e-7 of itself, or 1e-4 if `rough`. It stops at 2^−64, well short of denormals. */
INLINE floats power_of_two(floats x, bool rough) {
    static const float fine[] = {0.001326475F, 0.00967152065F, 0.0555073376F, 0.24022242F, 0.693146978F, 1};
    static const float coarse[] = {0.055009228F, 0.242211711F, 0.693282978F, 1};
    const floats rounder =
        splat(0x1.8p23F + 127); /* Adding it leaves x's whole part, as an exponent, in the low bits. */
    x = higher(splat(-64), x);
    floats whole = x + rounder;
    floats fraction = x - (whole - rounder);
    return (rough ? polynomial(fraction, coarse, 4) : polynomial(fraction, fine, 6)) * (floats)((bits)whole << 23);
}

INLINE floats sigmoid(floats x) {
    return 1 / (1 + power_of_two(lower(splat(64), x * (float)-M_LOG2E), false));
}

INLINE floats hyperbolic_tangent(floats x) {
    return fused(sigmoid(x + x), splat(2), splat(-1));
}

/* GELU with erf is max(x, 0) − |x| Φ(−|x|). Here log Φ is a polynomial, and the result is within 5e-7. */
INLINE floats gelu(floats x) {
    static const float terms[] = {
        2.87213106e-05F, -0.000729622979F, 0.00794521317F, -0.0531919452F, -0.458945409F, -1.15114039F, -1};
    floats size = lower(magnitude(x), splat(6.5F));
    return fused(-size, power_of_two(polynomial(size, terms, 7), false), higher(splat(0), x));
}

/* GELU(x) × factor + zero, for values that are about to be rounded to a byte. GELU is x / 2 + |x| (1 / 2 − Φ(−|x|));
 * here √Φ is a polynomial, and the result is within 5e-4 before it is scaled. */
typedef struct {
    float terms[4], half, zero;
} scaled_gelu;

#define GELU_DEPTH 0.171F /* It is never below minus this. */

INLINE scaled_gelu scale_gelu(float factor, float zero) {
    float root = sqrtf(factor);
    return (scaled_gelu){
        {-0.0066879043F * root, 0.0457983978F * root, -0.0437148604F * root, 0.0664126893F * root}, factor / 2, zero};
}

INLINE floats rough_gelu(floats x, const scaled_gelu *curve) {
    floats size = magnitude(x);
    floats rest = higher(splat(0), 3.67238791F - size);
    floats root = rest * polynomial(rest, curve->terms, 4);
    return fused(size, fused(-root, root, splat(curve->half)), fused(x, splat(curve->half), splat(curve->zero)));
}

#endif
