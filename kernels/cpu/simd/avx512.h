/* What AVX-512 has with and without VNNI: all but the products of bytes, and bf16. */
#ifndef HT_KERNELS_CPU_SIMD_AVX512_H
#define HT_KERNELS_CPU_SIMD_AVX512_H

#define LANES 16
#include "kernels/cpu/simd/vectors.h"

#include <immintrin.h>

enum { ATTENTION_VECTORS = 4, BYTE_ZERO = 0 };
#ifndef BYTES_IN_TRIPLES
enum { TILE_ROWS = 6, TILE_VECTORS = 4 };
#endif

INLINE floats fused(floats a, floats b, floats c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE floats lower(floats a, floats b) {
    return _mm512_min_ps(a, b);
}

INLINE floats higher(floats a, floats b) {
    return _mm512_max_ps(a, b);
}

INLINE floats zip_low(floats a, floats b) {
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), b);
}

INLINE floats zip_high(floats a, floats b) {
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31),
                                  b);
}

INLINE ints nearest(floats x) {
    return (ints)_mm512_cvtps_epi32(x);
}

INLINE void store_bytes(void *out, const ints in[4]) {
    __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32((__m512i)in[0], (__m512i)in[1]),
                                        _mm512_packs_epi32((__m512i)in[2], (__m512i)in[3]));
    __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_storeu_si512(out, _mm512_permutexvar_epi32(order, bytes));
}

#endif
