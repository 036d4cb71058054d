/*
 * AVX-512 without VNNI: Skylake servers. Only products and attention are compiled here, and avx2.c supplies the rest,
 * with its way of rounding to bytes. Neither sums across lanes, so the results are those of AVX2 to the bit.
 */
#include "kernels/cpu/simd/avx512.h"

#define BYTES_IN_BLOCKS
enum { BYTE_TILE_ROWS = 6 };

#include "kernels/cpu/simd/short_sums.h"

#include "kernels/cpu/simd/functions.h"

#include "kernels/cpu/simd/products.h"

#include "kernels/cpu/simd/attention.h"

_Static_assert((int)PANEL == (int)CPU_AVX512_PANEL, "avx2.c packs the weights for this width");

void cpu_avx512_multiply(const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, int panel,
                         cpu_range rows) {
    multiply(out, in, matrix, panel, rows);
}

void cpu_avx512_attend(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size,
                       float *scratch) {
    attend(out, qkv, rows, column, size, scratch);
}
