/* AVX-512 with VNNI and bf16 for AMD. On Zen 4 and 5, int8 products are faster by Winograd's method. */
#define BYTES_IN_TRIPLES
/* A tall tile reads fewer bytes from the second-level cache than a square one. */
enum { BYTE_TILE_ROWS = 8, TILE_VECTORS = 2 };

#include "kernels/cpu/simd/avx512_vnni.h"

#include "kernels/cpu/simd/winograd.h"

#include "kernels/cpu/simd/kernels.h"

const cpu_isa cpu_avx512_zen = KERNELS_WITH("avx512-zen", attend_in_bf16, multiply, PANEL, TRIPLE, PRODUCT_ROWS);
