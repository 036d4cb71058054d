/*
 * AVX2 without VNNI: Haswell and Zen to Zen 3.
 *
 * Here bytes are multiplied into 16-bit sums, and widening those costs as much as making them. So four products are
 * added before each widening. With activations up to 255, the sum fits if its four weights' positive ones add up to
 * 128 at most, and the negative ones to −128. Each row is scaled to keep just that promise, which leaves about as
 * many levels as the usual 7-bit weights, for three multiplications in place of four.
 */
#include "kernels/cpu/simd/avx.h"

#define BYTES_IN_PAIRS
enum { BYTE_TILE_ROWS = 4, WEIGHT_LIMIT = 126 }; /* Rounding may add a half to each of the four. */

/* In assembly because the tile takes all sixteen registers, and compilers spill the sums. */
INLINE void add_byte_pairs(floats sums[2], const cpu_cell *cells, const floats first[2], const floats second[2]) {
    static const __m256i ones = {0x0001000100010001, 0x0001000100010001, 0x0001000100010001, 0x0001000100010001};
    __m256i a;
    __m256i b;
    __m256i left;
    __m256i part;
    __asm__(
        "vbroadcastss %[cell0], %[a]\n\t"
        "vbroadcastss %[cell1], %[b]\n\t"
        "vpmaddubsw %[w00], %[a], %[left]\n\t"
        "vpmaddubsw %[w10], %[b], %[part]\n\t"
        "vpmaddubsw %[w01], %[a], %[a]\n\t"
        "vpmaddubsw %[w11], %[b], %[b]\n\t"
        "vpaddw %[part], %[left], %[left]\n\t"
        "vpaddw %[b], %[a], %[a]\n\t"
        "vpmaddwd %[ones], %[left], %[left]\n\t"
        "vpmaddwd %[ones], %[a], %[a]\n\t"
        "vpaddd %[left], %[sum0], %[sum0]\n\t"
        "vpaddd %[a], %[sum1], %[sum1]"
        : [sum0] "+x"(sums[0]), [sum1] "+x"(sums[1]), [a] "=&x"(a), [b] "=&x"(b), [left] "=&x"(left), [part] "=&x"(part)
        : [cell0] "m"(cells[0]), [cell1] "m"(cells[1]), [w00] "x"(first[0]), [w01] "x"(first[1]), [w10] "x"(second[0]),
          [w11] "x"(second[1]), [ones] "m"(ones));
}

/* Weights 0, 1, 4 and 5 of each eight meet in one sum, and the other four in the next. */
INLINE floats sum_of_four(floats w) {
    floats pairs = w + _mm256_permute_ps(w, 0xB1);
    return pairs + _mm256_permute2f128_ps(pairs, pairs, 1);
}

INLINE floats weight_reach(floats w) {
    return higher(sum_of_four(higher(splat(0), w)), sum_of_four(higher(splat(0), -w)));
}

#include "kernels/cpu/simd/kernels.h"

const cpu_isa cpu_avx2 = KERNELS("avx2", attend);
const cpu_isa cpu_avx512 = KERNELS_WITH("avx512", cpu_avx512_attend, cpu_avx512_multiply, CPU_AVX512_PANEL, 2, 192);
