/*
 * Products of bytes by Winograd's inner product (1968), which trades a multiplication for two additions:
 *
 *     a₀w₀ + a₁w₁ = (a₀ + w₁)(a₁ + w₀) − a₀a₁ − w₀w₁
 *
 * The last two terms are summed once for each row of activations and of weights: they are its `excess`. Zen 4 has two
 * vector pipes that multiply and two more that only add. Of every three cells, two go this way and the third is
 * multiplied as usual, which fills all four pipes and does three cells in the time of two.
 *
 * The sums are exact. But an activation plus a weight must fit in a byte, so each has seven bits.
 */
#ifndef HT_KERNELS_CPU_SIMD_WINOGRAD_H
#define HT_KERNELS_CPU_SIMD_WINOGRAD_H

/* The instruction takes one unsigned factor and one signed, so the weights are stored with these added. */
enum { TRIPLE = 3, UNSIGNED_SHIFT = WEIGHT_LIMIT, SIGNED_SHIFT = WEIGHT_LIMIT + INT8_MIN };

_Static_assert(ACTIVATION_LIMIT + 1 + 2 * WEIGHT_LIMIT <= UINT8_MAX, "rounding may take an activation up by one");

/* The assembly is volatile because the speed depends on its order. */
INLINE floats add_two_byte_products(floats sums, floats a0, floats a1, floats w0, floats w1) {
    floats left;
    floats right;
    __asm__ volatile("vpaddb %[a0], %[w1], %[left]\n\t"
                     "vpaddb %[a1], %[w0], %[right]\n\t"
                     "vpdpbusd %[right], %[left], %[sums]"
                     : [sums] "+v"(sums), [left] "=&v"(left), [right] "=&v"(right)
                     : [a0] "v"(a0), [a1] "v"(a1), [w0] "v"(w0), [w1] "v"(w1));
    return sums;
}

INLINE void load_weights(floats out[TILE_VECTORS], const cpu_cell *weights) {
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
        out[v] = load(weights + v * LANES);
        __asm__ volatile("" : "+v"(out[v])); /* GCC would load it again for every row. */
    }
}

/* Adds the next three cells of each row of a tile. */
INLINE void add_byte_triples(floats sums[][TILE_VECTORS], const cpu_cell *in, size_t stride, const cpu_cell *weights,
                             int height) {
    floats w[TRIPLE][TILE_VECTORS];
    load_weights(w[0], weights);
    load_weights(w[1], weights + TILE_VECTORS * LANES);
    UNROLLED for (int r = 0; r < height; r++) {
        floats a0 = (floats)_mm512_set1_epi32((int)in[r * stride]);
        floats a1 = (floats)_mm512_set1_epi32((int)in[r * stride + 1]);
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            sums[r][v] = add_two_byte_products(sums[r][v], a0, a1, w[0][v], w[1][v]);
        }
    }
    load_weights(w[2], weights + 2 * TILE_VECTORS * LANES);
    UNROLLED for (int r = 0; r < height; r++) {
        floats a2 = (floats)_mm512_set1_epi32((int)in[r * stride + 2]);
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sums[r][v]) : "v"(a2), "v"(w[2][v]));
        }
    }
}

/* The sum of (a₀ + UNSIGNED_SHIFT)(a₁ + SIGNED_SHIFT): what a row of activations gives with weights of zero. */
static int32_t activation_excess(const cpu_cell *cells, int count) {
    const floats w0 = (floats)_mm512_set1_epi8(SIGNED_SHIFT);
    const floats w1 = (floats)_mm512_set1_epi8(UNSIGNED_SHIFT);
    const __mmask16 firsts = 0x1249; /* Of the five triples in a vector. */
    int depth = cpu_parts(count, 4 * TRIPLE) * TRIPLE;
    __m512i total = _mm512_setzero_si512();
    for (int c = 0; c < depth; c += 5 * TRIPLE) {
        __mmask16 wanted = firsts & ((1U << cpu_smaller(depth - c, LANES)) - 1);
        floats a0 = _mm512_maskz_loadu_ps(wanted, cells + c);
        floats a1 = _mm512_maskz_loadu_ps(wanted, cells + c + 1);
        total = _mm512_mask_add_epi32(total, wanted, total, (__m512i)add_two_byte_products(splat(0), a0, a1, w0, w1));
    }
    return _mm512_reduce_add_epi32(total);
}

/* Shifts a row of weights. Returns what it gives with activations of zero, less what activation_excess has counted. */
static int32_t shift_weights(cpu_cell *cells, int count) {
    int8_t *bytes = (int8_t *)cells;
    int end = cpu_parts(count, 4 * TRIPLE) * 4 * TRIPLE;
    memset(bytes + count, 0, end - count);
    int32_t excess = 0;
    for (int8_t *triple = bytes; triple < bytes + end; triple += 4 * TRIPLE) {
        for (int i = 0; i < 4; i++) {
            int w0 = triple[i] + SIGNED_SHIFT;
            int w1 = triple[4 + i] + UNSIGNED_SHIFT;
            excess += w0 * w1 - SIGNED_SHIFT * UNSIGNED_SHIFT;
            triple[i] = (int8_t)w0;
            triple[4 + i] = (int8_t)w1;
        }
    }
    return excess;
}

#endif
