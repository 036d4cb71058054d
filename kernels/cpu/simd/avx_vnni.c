/* AVX2 with VNNI: Alder Lake and later, where there is no AVX-512. */
#include "kernels/cpu/simd/avx.h"

enum { BYTE_TILE_ROWS = 6, WEIGHT_LIMIT = 127 };

INLINE floats add_byte_products(floats sums, floats a, floats w) {
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(w));
    return sums;
}

INLINE floats weight_reach(floats w) {
    return magnitude(w);
}

#include "kernels/cpu/simd/kernels.h"

const cpu_isa cpu_avx_vnni = KERNELS("avx-vnni", attend);
