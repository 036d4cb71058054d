/*
 * AVX-512 without VNNI: Skylake servers. Only products and attention are compiled here, and avx2.c supplies the rest,
 * with its way of scaling weights. Neither sums across lanes, so the results are those of AVX2 to the bit.
 */
#include "kernels/cpu/simd/avx512.h"

#define BYTES_IN_PAIRS
enum { BYTE_TILE_ROWS = 4 };

INLINE void add_byte_pairs(floats sums[TILE_VECTORS], const cpu_cell *cells, const floats first[TILE_VECTORS],
                           const floats second[TILE_VECTORS]) {
    __m512i a = _mm512_set1_epi32((int)cells[0]);
    __m512i b = _mm512_set1_epi32((int)cells[1]);
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
        __m512i left;
        __m512i right;
        /* In assembly because GCC 12 copies every accumulator around the intrinsics. */
        __asm__("vpmaddubsw %[w0], %[a], %[left]\n\t"
                "vpmaddubsw %[w1], %[b], %[right]\n\t"
                "vpaddw %[right], %[left], %[left]\n\t"
                "vpmaddwd %[ones], %[left], %[left]\n\t"
                "vpaddd %[left], %[sum], %[sum]"
                : [sum] "+v"(sums[v]), [left] "=&v"(left), [right] "=&v"(right)
                : [a] "v"(a), [b] "v"(b), [w0] "v"(first[v]), [w1] "v"(second[v]), [ones] "v"(_mm512_set1_epi16(1)));
    }
}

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
