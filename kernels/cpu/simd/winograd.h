/*
 * Products of bytes by Winograd's inner product (1968), which trades a multiplication for two additions:
 *
 *     a₀w₀ + a₁w₁ = (a₀ + w₁)(a₁ + w₀) − a₀a₁ − w₀w₁
 *
 * The last two terms are summed once for each row of activations and of weights: they are its `excess`. Zen 4 and 5
 * have two vector pipes that multiply and two more that only add. Of every three cells, two go this way and the third
 * is multiplied as usual, which fills all four pipes and does three cells in the time of two.
 *
 * The sums are exact. But an activation plus a weight must fit in a byte, so each has seven bits: see winograd_bytes.h.
 */
#ifndef HT_KERNELS_CPU_SIMD_WINOGRAD_H
#define HT_KERNELS_CPU_SIMD_WINOGRAD_H

/* An activation's byte is ACTIVATION_ZERO, give or take as much. A weight is within WEIGHT_LIMIT of 0. */
enum { ACTIVATION_ZERO = 63, WEIGHT_LIMIT = 64 };

/* The instruction takes one unsigned factor and one signed, so the weights are stored with these added. */
enum { TRIPLE = 3, UNSIGNED_SHIFT = WEIGHT_LIMIT, SIGNED_SHIFT = WEIGHT_LIMIT + INT8_MIN };

_Static_assert(2 * ACTIVATION_ZERO + 2 * WEIGHT_LIMIT <= UINT8_MAX, "an activation plus a weight must fit in a byte");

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
        OPAQUE_VECTOR(out[v]); /* GCC would load it again for every row. */
    }
}

INLINE floats splat_bytes(const cpu_cell *cell) {
    return (floats)_mm512_set1_epi32((int)*cell);
}

/* Adds the next three cells of each row of a tile. The two kinds of product take turns, so that the adders are never
 * idle. The usual one is of another row, so that it does not wait for the sum before it. */
INLINE void add_byte_triples(floats sums[][TILE_VECTORS], const cpu_cell *in, size_t stride, const cpu_cell *weights,
                             int height) {
    floats w[TRIPLE][TILE_VECTORS];
    UNROLLED for (int cell = 0; cell < TRIPLE; cell++) {
        load_weights(w[cell], weights + cell * TILE_VECTORS * LANES);
    }
    const cpu_cell *rows[BYTE_TILE_ROWS];
    UNROLLED for (int r = 0; r < height; r++, in += stride) {
        OPAQUE(in);
        rows[r] = in;
    }
    UNROLLED for (int r = 0; r < height; r++) {
        int other = (r + height / 2) % height;
        floats a0 = splat_bytes(rows[r]);
        floats a1 = splat_bytes(rows[r] + 1);
        floats a2 = splat_bytes(rows[other] + 2);
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            sums[r][v] = add_two_byte_products(sums[r][v], a0, a1, w[0][v], w[1][v]);
            __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sums[other][v]) : "v"(a2), "v"(w[2][v]));
        }
    }
}

/* Adds (a₀ + UNSIGNED_SHIFT)(a₁ + SIGNED_SHIFT) for each triple of the `count` cells, which fit in a vector. */
INLINE __m512i add_excesses(__m512i total, const cpu_cell *cells, int count) {
    enum { A0_LANES = 0x1249 }; /* Every third. */
    __mmask16 wanted = (1U << count) - 1;
    __m512i a0 = _mm512_maskz_loadu_epi32(wanted, cells);
    __m512i a1 = _mm512_alignr_epi32(a0, a0, 1);
    floats products = add_byte_products(splat(0), (floats)_mm512_add_epi8(a0, _mm512_set1_epi8(UNSIGNED_SHIFT)),
                                        (floats)_mm512_add_epi8(a1, _mm512_set1_epi8(SIGNED_SHIFT)));
    return _mm512_mask_add_epi32(total, wanted & A0_LANES, total, (__m512i)products);
}

/* What a row of activations gives with weights of zero. */
static int32_t activation_excess(const cpu_cell *cells, int count) {
    enum { AT_ONCE = LANES / TRIPLE * TRIPLE };
    int left = cpu_parts(count, 4 * TRIPLE) * TRIPLE;
    __m512i total = _mm512_setzero_si512();
    for (; left > AT_ONCE; left -= AT_ONCE, cells += AT_ONCE) {
        total = add_excesses(total, cells, AT_ONCE);
    }
    return _mm512_reduce_add_epi32(add_excesses(total, cells, left));
}

/* Shifts a row of weights, which come with WEIGHT_LIMIT added. Returns what it gives with activations that stand for
 * zero, less what activation_excess has counted. */
static int32_t shift_weights(cpu_cell *cells, int count) {
    uint8_t *bytes = (uint8_t *)cells;
    int end = cpu_parts(count, 4 * TRIPLE) * 4 * TRIPLE;
    memset(bytes + count, WEIGHT_LIMIT, end - count);
    int32_t excess = 0;
    for (uint8_t *triple = bytes; triple < bytes + end; triple += 4 * TRIPLE) {
        for (int i = 0; i < 4; i++) {
            int w0 = triple[i] - WEIGHT_LIMIT;
            int w1 = triple[4 + i] - WEIGHT_LIMIT;
            int w2 = triple[8 + i] - WEIGHT_LIMIT;
            excess += (w0 + SIGNED_SHIFT) * (w1 + UNSIGNED_SHIFT) - SIGNED_SHIFT * UNSIGNED_SHIFT;
            excess += ACTIVATION_ZERO * (w0 + w1 + w2);
            triple[i] = (uint8_t)(w0 + SIGNED_SHIFT);
            triple[4 + i] = (uint8_t)(w1 + UNSIGNED_SHIFT);
            triple[8 + i] = (uint8_t)w2;
        }
    }
    return excess;
}

#endif
