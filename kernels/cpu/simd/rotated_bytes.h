/*
 * Rounds rows to bytes, in place of bytes.h, for the products that cannot use a byte's whole range. The limits come
 * from winograd_bytes.h or bounded_bytes.h:
 *
 *   ACTIVATION_ZERO, WEIGHT_ZERO   The bytes that stand for 0.
 *   rotated_count(count)           The values of a row that are rotated: its own, or its padding too.
 *   add_reach(reach, ...)          Notes how large some rotated values are.
 *   step_for_reach(reach, ...)     The least step that keeps those within the limits.
 *   rotated_weight_step(...)       The same for a row of weights.
 *   shift_weights(...)             Lays out a rounded row of weights for the product, and returns its excess.
 *
 * A few values of a row are often far larger than the rest, which would be left with very few levels. So activations
 * and weights are both first rotated by a Hadamard matrix. That leaves their product as it is, and shares each large
 * value among up to sixteen columns. Only whole vectors are added to each other, so it takes no shuffles.
 */
#ifndef HT_KERNELS_CPU_SIMD_ROTATED_BYTES_H
#define HT_KERNELS_CPU_SIMD_ROTATED_BYTES_H

enum { MOST_STAGES = 4, MOST_ROTATED = 1 << MOST_STAGES };

/* How many vectors are rotated together: 16, 8 or 4, or 1 if none of those divides the row. */
INLINE int rotation_size(int count) {
    int size = MOST_ROTATED;
    while (size >= 4 && count % (size * LANES) != 0) {
        size /= 2;
    }
    return size >= 4 ? size : 1;
}

/* Four vectors make one of bytes. */
INLINE int block_size(int rotation) {
    return cpu_larger(rotation, 4);
}

/* The fast Walsh-Hadamard transform. It multiplies a row's norm by √size. */
INLINE void rotate(floats block[MOST_ROTATED], int size) {
    UNROLLED for (int stage = 0; stage < MOST_STAGES; stage++) {
        int gap = 1 << stage;
        UNROLLED for (int v = 0; v < size; v++) {
            if (gap < size && (v & gap) == 0) {
                floats sum = block[v] + block[v + gap];
                block[v + gap] = block[v] - block[v + gap];
                block[v] = sum;
            }
        }
    }
}

/* The step for a row once it is rotated. It is not finite if the row is not. With `through_gelu` the row is replaced
 * by its rotated GELU, which costs too much to work out twice. */
INLINE float measure(float *row, int count, int rotation, bool through_gelu) {
    const scaled_gelu curve = scale_gelu(1, 0);
    floats reach[2] = {0};
    floats nan_check = {0};
    for (const float *end = row + count; row < end; row += block_size(rotation) * LANES) {
        floats block[MOST_ROTATED];
        UNROLLED for (int v = 0; v < block_size(rotation); v++) {
            block[v] = through_gelu ? rough_gelu(load(row + v * LANES), &curve) : load(row + v * LANES);
        }
        rotate(block, rotation);
        add_reach(reach, block, block_size(rotation));
        UNROLLED for (int v = 0; v < block_size(rotation); v++) {
            if (v % rotation == 0) { /* This one is the sum of those that were rotated with it. */
                nan_check = fused(block[v], splat(0), nan_check);
            }
            if (through_gelu) {
                store(row + v * LANES, block[v]);
            }
        }
    }
    return step_for_reach(reach, nan_check);
}

INLINE void round_to_bytes(cpu_cell *cells, const float *row, int count, int rotation, float factor, float zero) {
    for (const float *end = row + count; row < end; row += block_size(rotation) * LANES) {
        floats block[MOST_ROTATED];
        UNROLLED for (int v = 0; v < block_size(rotation); v++) {
            block[v] = load(row + v * LANES);
        }
        rotate(block, rotation);
        UNROLLED for (int first = 0; first < block_size(rotation); first += 4, cells += LANES) {
            ints rounded[4];
            UNROLLED for (int v = 0; v < 4; v++) {
                rounded[v] = nearest(fused(block[first + v], splat(factor), splat(zero)));
            }
            store_bytes(cells, rounded);
        }
    }
}

/* Measuring keeps a row ahead, so that rounding does not wait for it and finds its row in the cache. */
INLINE void quantise_rotated(const ht_buffer *buffer, cpu_range rows, int rotation, bool through_gelu) {
    int count = rotated_count(buffer->columns);
    for (int r = rows.first, measured = r; r < rows.end; r++) {
        for (; measured < cpu_smaller(r + 2, rows.end); measured++) {
            buffer->scales[measured].step = measure(cpu_row(buffer, measured), count, rotation, through_gelu);
        }
        int remaining = through_gelu ? 1 : rotation; /* `measure` leaves a GELU row rotated. */
        round_to_bytes(buffer->cells + r * buffer->cell_stride, cpu_row(buffer, r), count, remaining,
                       1 / buffer->scales[r].step, ACTIVATION_ZERO);
    }
}

INLINE void quantise(const ht_buffer *buffer, cpu_range rows, bool through_gelu) {
    UNROLLED for (int stages = 0; stages <= MOST_STAGES; stages++) {
        if (stages != 1 && 1 << stages == rotation_size(rotated_count(buffer->columns))) {
            quantise_rotated(buffer, rows, 1 << stages, through_gelu);
        }
    }
#ifdef BYTES_IN_TRIPLES
    for (int r = rows.first; r < rows.end; r++) {
        buffer->scales[r].excess = activation_excess(buffer->cells + r * buffer->cell_stride, buffer->columns);
    }
#endif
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

static cpu_weight_scale round_weights(cpu_cell *cells, float *weights, int inputs) {
    int count = rotated_count(inputs);
    UNROLLED for (int stages = 2; stages <= MOST_STAGES; stages++) {
        if (1 << stages == rotation_size(count)) {
            rotate_in_place(weights, count, 1 << stages);
        }
    }
    float step = rotated_weight_step(weights, count);
    round_to_bytes(cells, weights, count, 1, 1 / step, WEIGHT_ZERO);
    /* The rotation has made both factors of the product √size times as large. */
    return (cpu_weight_scale){.step = step / rotation_size(count), .excess = shift_weights(cells, count)};
}

#endif
