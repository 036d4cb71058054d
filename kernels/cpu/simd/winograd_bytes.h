/* Scales rotated rows to the seven bits that winograd.h takes. */
#ifndef HT_KERNELS_CPU_SIMD_WINOGRAD_BYTES_H
#define HT_KERNELS_CPU_SIMD_WINOGRAD_BYTES_H

#include <float.h>

enum { WEIGHT_ZERO = WEIGHT_LIMIT };

INLINE int rotated_count(int count) {
    return count;
}

INLINE floats larger_magnitude(floats a, floats b) {
    enum { LARGER_MAGNITUDE_WITHOUT_SIGN = 0xB };
    return _mm512_range_ps(a, b, LARGER_MAGNITUDE_WITHOUT_SIGN);
}

/* The largest magnitudes so far. */
INLINE void add_reach(floats reach[2], const floats *values, int vectors) {
    UNROLLED for (int v = 0; v < vectors; v++) {
        reach[v % 2] = larger_magnitude(reach[v % 2], values[v]);
    }
}

INLINE float step_for_reach(const floats reach[2], floats nan_check) {
    /* As an unsigned integer, a NaN is above every number. */
    floats highest = larger_magnitude(reach[0], reach[1]) + nan_check;
    highest = (floats)_mm512_set1_epi32((int)_mm512_reduce_max_epu32((__m512i)highest));
    return higher(splat(FLT_MIN), highest * (1.0F / ACTIVATION_ZERO))[0];
}

INLINE float rotated_weight_step(const float *weights, int count) {
    return weight_step(weights, count, WEIGHT_LIMIT, true);
}

#endif
