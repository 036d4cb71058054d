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
    BLOCK = 16, /* A block of weights is a cell longer: the sums' starts come first. */
    UNROLLED_CELLS = 2,
};

/* The assembly is volatile because the tile takes every register, and in any other order compilers spill the sums. */
INLINE void add_short_products(floats parts[][TILE_VECTORS], const cpu_cell *in, size_t stride, const cpu_cell *weights,
                               int height) {
    floats w[TILE_VECTORS];
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
        w[v] = load(weights + v * LANES);
        __asm__ volatile("" : "+v"(w[v]));
    }
    UNROLLED for (int r = 0; r < height; r++) {
        floats a;
        __asm__ volatile("vpbroadcastd %1, %0" : "=v"(a) : "m"(in[r * stride]));
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            floats product;
            __asm__ volatile("vpmaddubsw %[w], %[a], %[product]\n\t"
                             "vpaddw %[product], %[sum], %[sum]"
                             : [sum] "+v"(parts[r][v]), [product] "=v"(product)
                             : [a] "v"(a), [w] "v"(w[v]));
        }
    }
}

/* Adds the next block of each row of a tile. The wide sums stay in memory. */
INLINE void add_byte_block(floats sums[][TILE_VECTORS], const cpu_cell *in, size_t stride, const cpu_cell *weights,
                           int height) {
    floats parts[BYTE_TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            parts[r][v] = load(weights + v * LANES);
        }
    }
    for (int first = 0; first < BLOCK; first += UNROLLED_CELLS) {
        UNROLLED for (int cell = first; cell < first + UNROLLED_CELLS; cell++) {
            add_short_products(parts, in + cell, stride, weights + (1 + cell) * TILE_VECTORS * LANES, height);
        }
    }
    const bits ones = 0x00010001U + (bits){0};
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            __asm__ volatile("vpmaddwd %[ones], %[part], %[part]\n\t"
                             "vpaddd %[sum], %[part], %[part]\n\t"
                             "vmovups %[part], %[sum]"
                             : [sum] "+m"(sums[r][v]), [part] "+v"(parts[r][v])
                             : [ones] "v"(ones));
        }
    }
}

#endif
