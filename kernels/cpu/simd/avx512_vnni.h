/* The primitives of AVX-512 with VNNI. bf16 is used only where isa.c has found it. */
#ifndef HT_KERNELS_CPU_SIMD_AVX512_VNNI_H
#define HT_KERNELS_CPU_SIMD_AVX512_VNNI_H

#include "kernels/cpu/simd/avx512.h"

#define HAS_BF16
#ifndef BYTES_IN_TRIPLES
enum { BYTE_TILE_ROWS = 6, WEIGHT_LIMIT = 127 };
#endif

/* In assembly because GCC 12 copies every accumulator around the intrinsic. */
INLINE floats add_byte_products(floats sums, floats a, floats w) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(w));
    return sums;
}

INLINE floats weight_reach(floats w) {
    return magnitude(w);
}

INLINE floats add_bf16_products(floats sums, floats a, floats w) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(w));
    return sums;
}

INLINE floats join_bf16(floats a, floats b) {
    __asm__("vcvtne2ps2bf16 %0, %1, %0" : "+v"(a) : "v"(b));
    return a;
}

INLINE floats zip_bf16(floats a, floats b) {
    const ints lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (floats)_mm512_permutexvar_epi16((__m512i)(lanes | (lanes + LANES) << 16), (__m512i)join_bf16(a, b));
}

#endif
