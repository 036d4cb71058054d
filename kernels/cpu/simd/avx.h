/* What AVX2 and AVX-VNNI have in common: all but the products of bytes. */
#ifndef HT_KERNELS_CPU_SIMD_AVX_H
#define HT_KERNELS_CPU_SIMD_AVX_H

#define LANES 8
#include "kernels/cpu/simd/vectors.h"

#include <immintrin.h>

enum { TILE_ROWS = 6, TILE_VECTORS = 2, ATTENTION_VECTORS = 2, BYTE_ZERO = 0 };

INLINE floats fused(floats a, floats b, floats c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE floats lower(floats a, floats b) {
    return _mm256_min_ps(a, b);
}

INLINE floats higher(floats a, floats b) {
    return _mm256_max_ps(a, b);
}

INLINE floats zip_low(floats a, floats b) {
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}

INLINE floats zip_high(floats a, floats b) {
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

INLINE ints nearest(floats x) {
    return (ints)_mm256_cvtps_epi32(x);
}

INLINE void store_bytes(void *out, const ints in[4]) {
    __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32((__m256i)in[0], (__m256i)in[1]),
                                        _mm256_packs_epi32((__m256i)in[2], (__m256i)in[3]));
    _mm256_storeu_si256(out, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

#endif
