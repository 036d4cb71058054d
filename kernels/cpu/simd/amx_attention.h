/* attention.h's layouts and softmax in bf16, with both products on tiles. */
#ifndef HT_KERNELS_CPU_SIMD_AMX_ATTENTION_H
#define HT_KERNELS_CPU_SIMD_AMX_ATTENTION_H

/* One tile of sums for each vector of queries. Keys past the last give scores that nothing reads. */
INLINE void score_on_tiles(const attention_head *head, int vectors) {
#define WITH_EACH_VECTOR(step) \
    step(0, 5);                \
    if (vectors > 1) {         \
        step(1, 6);            \
    }                          \
    if (vectors > 2) {         \
        step(2, 7);            \
    }                          \
    if (vectors > 3) {         \
        step(3, 5);            \
    }
#define CLEAR(v, spare) TILE_ZERO(v)
#define SCORE(v, spare)                                                 \
    TILE_LOAD(spare, head->queries + c * QUERIES + (v)*LANES, QUERIES); \
    TILE_ADD_BF16_PRODUCTS(v, 4, spare)
#define KEEP(v, spare) TILE_STORE(v, head->scores + k * QUERIES + (v)*LANES, QUERIES)
    for (int k = 0; k < head->length; k += SIDE) {
        WITH_EACH_VECTOR(CLEAR)
        for (int c = 0; c < head->size / 2; c += SIDE) {
            TILE_LOAD(4, head->keys + k * head->key_stride + c, head->key_stride);
            WITH_EACH_VECTOR(SCORE)
        }
        WITH_EACH_VECTOR(KEEP)
    }
}

INLINE void weigh_on_tiles(const attention_head *head, int vectors) {
    score_on_tiles(head, vectors);
    exponentiate(head, vectors, true, HT_NUMBERS_BF16);
}

/* The weights of each query become a row of `depth` cells, which ends in zeros. */
INLINE void turn_weights(const attention_head *head, cpu_cell *turned, int count, int depth) {
    int pairs = cpu_parts(head->length, 2);
    for (int q = 0; q < count; q += LANES) {
        for (int k = 0; k < depth; k += LANES) {
            floats block[LANES];
            UNROLLED for (int r = 0; r < LANES; r++) {
                block[r] = load(head->scores + (k + r) * QUERIES + q);
            }
            transpose(block);
            UNROLLED for (int r = 0; r < LANES; r++) {
                store(turned + (q + r) * depth + k, first_lanes(block[r], pairs - k));
            }
        }
    }
}

/* The sums take the place of the queries, as (queries, size). */
INLINE void mix_on_tiles(const attention_head *head, const cpu_cell *turned, float *out, size_t stride, int count,
                         int depth) {
    const int size = head->size;
    for (int q = 0; q < count; q += SIDE) {
        for (int c = 0; c < size; c += 2 * SIDE) {
            TILE_ZERO(0);
            TILE_ZERO(1);
            for (int k = 0; k < depth; k += SIDE) {
                TILE_LOAD(4, turned + q * depth + k, depth);
                TILE_LOAD(6, head->values + k * size + c, size);
                TILE_ADD_BF16_PRODUCTS(0, 4, 6);
                TILE_LOAD(7, head->values + k * size + c + SIDE, size);
                TILE_ADD_BF16_PRODUCTS(1, 4, 7);
            }
            TILE_STORE(0, head->queries + q * size + c, size);
            TILE_STORE(1, head->queries + q * size + c + SIDE, size);
        }
    }
    for (int q = 0; q < count; q++) {
        float share = head->shares[q];
        for (int c = 0; c < size; c += LANES) {
            store(out + q * stride + c, load(head->queries + q * size + c) * share);
        }
    }
}

static void attend_on_tiles(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size,
                            float *scratch) {
    if (!out->only_rounded || size % (2 * SIDE) != 0) {
        attend(out, qkv, rows, column, size, scratch);
        return;
    }
    shape_tiles();
    attention_head head = start_head(out, qkv, rows, column, size, scratch);
    int pairs = cpu_parts(head.length, 2);
    int depth = cpu_parts(pairs, SIDE) * SIDE;
    cpu_cell *turned = head.scores + QUERIES * 2 * depth;
    cpu_cell *rounded = turned + QUERIES * depth;
    round_keys_and_values(&head, rounded);
    /* A weight of zero does not hide a NaN that an earlier sentence left. */
    memset(rounded + (head.values - rounded) + pairs * size, 0, (size_t)(depth - pairs) * size * sizeof(cpu_cell));
    for (int q = 0; q < head.length; q += QUERIES) {
        int count = cpu_smaller(QUERIES, head.length - q);
        gather_queries(&head, cpu_row(qkv, rows.first + q) + column, qkv->stride, count, HT_NUMBERS_BF16);
        UNROLLED for (int vectors = 1; vectors <= ATTENTION_VECTORS; vectors++) {
            if (vectors == cpu_parts(count, LANES)) {
                weigh_on_tiles(&head, vectors);
            }
        }
        turn_weights(&head, turned, count, depth);
        mix_on_tiles(&head, turned, cpu_row(out, rows.first + q) + column, out->stride, count, depth);
    }
}

#endif
