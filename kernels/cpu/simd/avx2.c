/* AVX2 without VNNI: Haswell and Zen to Zen 3. */
#include "kernels/cpu/simd/avx.h"

#define BYTES_IN_BLOCKS
enum { BYTE_TILE_ROWS = 6 };

INLINE floats swap_neighbours(floats x) {
    return _mm256_permute_ps(x, 0xB1);
}

/* vpmaddubsw adds the products of two neighbours. */
INLINE floats weight_reach(floats w) {
    return magnitude(w) + swap_neighbours(magnitude(w));
}

#include "kernels/cpu/simd/short_sums.h"

#include "kernels/cpu/simd/kernels.h"

const cpu_isa cpu_avx2 = KERNELS_WITH("avx2", attend, multiply, PANEL, BLOCK, PRODUCT_ROWS);
const cpu_isa cpu_avx512 =
    KERNELS_WITH("avx512", cpu_avx512_attend, cpu_avx512_multiply, CPU_AVX512_PANEL, BLOCK, PRODUCT_ROWS);
