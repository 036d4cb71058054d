/*
 * A few values of a row are often far larger than the rest, which would be left with very few of a byte's levels. So
 * the sets that cannot use a whole byte first rotate activations and weights by a Hadamard matrix. That shares each
 * large value among several columns, and only scales the product. Whole vectors are added, so it takes no shuffles.
 */
#ifndef HT_KERNELS_CPU_SIMD_HADAMARD_H
#define HT_KERNELS_CPU_SIMD_HADAMARD_H

enum { MOST_STAGES = 4, MOST_ROTATED = 1 << MOST_STAGES };

/* The fast Walsh-Hadamard transform of `size` vectors. It multiplies each lane's norm by √size. */
INLINE void rotate(floats *vectors, int size) {
    UNROLLED for (int stage = 0; stage < MOST_STAGES; stage++) {
        int gap = 1 << stage;
        UNROLLED for (int v = 0; v < size; v++) {
            if (gap < size && (v & gap) == 0) {
                floats sum = vectors[v] + vectors[v + gap];
                vectors[v + gap] = vectors[v] - vectors[v + gap];
                vectors[v] = sum;
            }
        }
    }
}

INLINE void rotate_in_place(float *row, int count, int rotation) {
    for (const float *end = row + count; row < end; row += rotation * LANES) {
        floats block[MOST_ROTATED];
        UNROLLED for (int v = 0; v < rotation; v++) {
            block[v] = load(row + v * LANES);
        }
        rotate(block, rotation);
        UNROLLED for (int v = 0; v < rotation; v++) {
            store(row + v * LANES, block[v]);
        }
    }
}

/* Four vectors make one of bytes. */
INLINE int block_size(int rotation) {
    return cpu_larger(rotation, 4);
}

/* Each byte is a rotated value × factor + zero. */
INLINE void round_to_bytes(cpu_cell *cells, const float *row, int count, int rotation, floats factor, float zero) {
    for (const float *end = row + count; row < end; row += block_size(rotation) * LANES) {
        floats block[MOST_ROTATED];
        UNROLLED for (int v = 0; v < block_size(rotation); v++) {
            block[v] = load(row + v * LANES);
        }
        rotate(block, rotation);
        UNROLLED for (int first = 0; first < block_size(rotation); first += 4, cells += LANES) {
            ints rounded[4];
            UNROLLED for (int v = 0; v < 4; v++) {
                rounded[v] = nearest(fused(block[first + v], factor, splat(zero)));
            }
            store_bytes(cells, rounded);
        }
    }
}

#endif
