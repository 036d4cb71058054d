/*
 * Products of bytes without VNNI. They come in 16-bit sums, and widening one costs as much as making it. So a block of
 * sixteen cells is added up in 16 bits, and only then widened: a little over two instructions a product, not three.
 *
 * The sums are exact. They may wrap round on the way, but each ends within 16 bits: it starts from a value that takes
 * off what the activations' zero adds, and bounded_bytes.h keeps the rest small enough.
 */
#ifndef HT_KERNELS_CPU_SIMD_SHORT_SUMS_H
#define HT_KERNELS_CPU_SIMD_SHORT_SUMS_H

enum {
    BLOCK = 16,
    /* A cell before each block has two 16-bit numbers, one for each half of a cell. For weights they are the starts of
     * the sums, and for activations what the sums are multiplied by as they are widened. */
    BLOCK_HEADER = 1,
    STORED_BLOCK = BLOCK_HEADER + BLOCK,
    UNROLLED_CELLS = 4,
};

_Static_assert(TILE_VECTORS % 2 == 0, "vectors are multiplied in pairs");

/* All assembly here is volatile: the tile takes every register, and in any other order compilers spill the sums. */

INLINE floats splat_in_order(const cpu_cell *cell) {
    floats copies;
    __asm__ volatile("vpbroadcastd %1, %0" : "=v"(copies) : "m"(*cell));
    return copies;
}

INLINE void add_short_products(floats parts[][TILE_VECTORS], const cpu_cell *const rows[], size_t cell,
                               const cpu_cell *weights, int height) {
    floats w[TILE_VECTORS];
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
        w[v] = load(weights + v * LANES);
        __asm__ volatile("" : "+v"(w[v]));
    }
    UNROLLED for (int r = 0; r < height; r++) {
        floats a = splat_in_order(rows[r] + cell);
        /* Zen 3 fills its pipes better with two products and then two sums than with each in turn.
         * `second` must be free to take the register of `a`, since there is no other. */
        UNROLLED for (int v = 0; v < TILE_VECTORS; v += 2) {
            floats first;
            floats second;
            __asm__ volatile(
                "vpmaddubsw %[w0], %[a], %[first]\n\t"
                "vpmaddubsw %[w1], %[a], %[second]\n\t"
                "vpaddw %[first], %[sum0], %[sum0]\n\t"
                "vpaddw %[second], %[sum1], %[sum1]"
                : [sum0] "+v"(parts[r][v]), [sum1] "+v"(parts[r][v + 1]), [first] "=&v"(first), [second] "=v"(second)
                : [a] "v"(a), [w0] "v"(w[v]), [w1] "v"(w[v + 1]));
        }
    }
}

/* Adds the next block of each row of a tile. The wide sums stay in memory. */
INLINE void add_byte_block(floats sums[][TILE_VECTORS], const cpu_cell *in, size_t stride, const cpu_cell *weights,
                           int height) {
    floats parts[BYTE_TILE_ROWS][TILE_VECTORS];
    const cpu_cell *rows[BYTE_TILE_ROWS];
    UNROLLED for (int r = 0; r < height; r++, in += stride) {
        OPAQUE(in);
        rows[r] = in;
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            parts[r][v] = load(weights + v * LANES);
        }
    }
    weights += BLOCK_HEADER * TILE_VECTORS * LANES;
    for (size_t first = BLOCK_HEADER; first < STORED_BLOCK; first += UNROLLED_CELLS) {
        UNROLLED for (int cell = 0; cell < UNROLLED_CELLS; cell++, weights += TILE_VECTORS * LANES) {
            add_short_products(parts, rows, first + cell, weights, height);
        }
    }
    UNROLLED for (int r = 0; r < height; r++) {
        floats multiples = splat_in_order(rows[r]);
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            __asm__ volatile("vpmaddwd %[multiples], %[part], %[part]\n\t"
                             "vpaddd %[sum], %[part], %[part]\n\t"
                             "vmovups %[part], %[sum]"
                             : [sum] "+m"(sums[r][v]), [part] "+v"(parts[r][v])
                             : [multiples] "v"(multiples));
        }
    }
}

#endif
