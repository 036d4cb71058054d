/*
 * Attention for one head of one sentence. Queries lie across the lanes, so softmax works straight down the scores
 * with no sums across a vector. In fp32, keys and values are read where they are. In bf16 they are first rounded to
 * cells of two: neighbouring columns of a key, and the same column of neighbouring values.
 */
#ifndef HT_KERNELS_CPU_SIMD_ATTENTION_H
#define HT_KERNELS_CPU_SIMD_ATTENTION_H

enum { QUERIES = ATTENTION_VECTORS * LANES, LOW = 4, HIGH = 8 };

typedef floats attention_tile[HIGH][ATTENTION_VECTORS];

typedef struct {
    const cpu_cell *keys, *values;
    size_t key_stride, value_stride;
    int length, size;
    bool rough;
    cpu_cell *queries; /* (cells of a query, QUERIES) */
    cpu_cell *scores;  /* (length, QUERIES), then the cells of the weights in their place */
    float *shares;     /* (QUERIES): one over each query's total */
} attention_head;

INLINE int cells_for(int count, ht_numbers numbers) {
    return numbers == HT_NUMBERS_BF16 ? cpu_parts(count, 2) : count;
}

/* A narrow tile needs more rows to keep the multipliers busy, if there are registers for them. */
INLINE int height_for(int vectors) {
    return 2 * vectors <= ATTENTION_VECTORS ? HIGH : LOW;
}

/* sums[r] = the sum over k of a[r × a_row + k × a_step] × b[k × b_step ...] */
INLINE void sum_products(attention_tile sums, const cpu_cell *a, size_t a_row, size_t a_step, const cpu_cell *b,
                         size_t b_step, int depth, int vectors, ht_numbers numbers) {
    UNROLLED for (int r = 0; r < height_for(vectors); r++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[r][v] = splat(0);
        }
    }
    do {
        UNROLLED for (int r = 0; r < height_for(vectors); r++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                sums[r][v] = add_products(sums[r][v], splat_cell(a + r * a_row), load(b + v * LANES), numbers);
            }
        }
        a += a_step;
        b += b_step;
    } while (--depth > 0);
    UNROLLED for (int r = 0; r < height_for(vectors); r++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            OPAQUE_VECTOR(sums[r][v]); /* GCC otherwise copies every sum at every step of the loop. */
        }
    }
}

/* Lanes past the last query repeat it. The factor turns softmax's exp(x / √size) into a power of two. */
INLINE void gather_queries(const attention_head *head, const float *first, size_t stride, int count,
                           ht_numbers numbers) {
    float factor = (float)M_LOG2E / sqrtf(head->size);
    cpu_cell *out = head->queries;
    for (int q = 0; q < count; q += LANES) {
        for (int c = 0; c < cells_for(head->size, numbers); c += LANES) {
            floats block[LANES];
            UNROLLED for (int r = 0; r < LANES; r++) {
                const float *query = first + cpu_smaller(q + r, count - 1) * stride;
                block[r] = numbers == HT_NUMBERS_BF16
                               ? join_bf16(load(query + 2 * c) * factor, load(query + 2 * c + LANES) * factor)
                               : load(query + c) * factor;
            }
            transpose(block);
            UNROLLED for (int r = 0; r < LANES; r++) {
                store(out + (c + r) * QUERIES + q, block[r]);
            }
        }
    }
}

INLINE void find_highest(floats highest[ATTENTION_VECTORS], const attention_head *head, int vectors) {
    UNROLLED for (int v = 0; v < vectors; v++) {
        highest[v] = splat(-INFINITY);
    }
    for (int k = 0; k < head->length; k++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            highest[v] = higher(highest[v], load(head->scores + k * QUERIES + v * LANES));
        }
    }
}

INLINE void exponentiate(const attention_head *head, int vectors, bool rough, ht_numbers numbers) {
    floats highest[ATTENTION_VECTORS];
    find_highest(highest, head, vectors);
    floats totals[ATTENTION_VECTORS] = {0};
    const cpu_cell *scores = head->scores;
    cpu_cell *weights = head->scores;
    int left = head->length;
    for (; numbers == HT_NUMBERS_BF16 && left > 1; left -= 2, scores += 2 * QUERIES, weights += QUERIES) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            floats first = power_of_two(load(scores + v * LANES) - highest[v], rough);
            floats second = power_of_two(load(scores + QUERIES + v * LANES) - highest[v], rough);
            store(weights + v * LANES, zip_bf16(first, second));
            totals[v] += first + second;
        }
    }
    for (; left > 0; left--, scores += QUERIES, weights += QUERIES) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            floats weight = power_of_two(load(scores + v * LANES) - highest[v], rough);
            store(weights + v * LANES, numbers == HT_NUMBERS_BF16 ? zip_bf16(weight, splat(0)) : weight);
            totals[v] += weight;
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        store(head->shares + v * LANES, 1 / totals[v]);
    }
}

INLINE void weigh_keys(const attention_head *head, int vectors, ht_numbers numbers) {
    for (int k = 0; k < head->length; k += height_for(vectors)) {
        attention_tile sums;
        sum_products(sums, head->keys + k * head->key_stride, head->key_stride, 1, head->queries, QUERIES,
                     cells_for(head->size, numbers), vectors, numbers);
        cpu_cell *scores = head->scores + k * QUERIES;
        UNROLLED for (int r = 0; r < height_for(vectors); r++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                store(scores + r * QUERIES + v * LANES, sums[r][v]);
            }
        }
    }
    if (head->rough || numbers == HT_NUMBERS_BF16) {
        exponentiate(head, vectors, true, numbers);
    } else {
        exponentiate(head, vectors, false, numbers);
    }
}

/* `width` columns from `column` on, which `vectors` cover. */
INLINE void mix_values(const attention_head *head, float *out, size_t stride, int count, int column, int width,
                       int vectors, ht_numbers numbers) {
    const float *shares = head->shares;
    for (int q = 0; q < count; q += height_for(vectors)) {
        attention_tile sums;
        sum_products(sums, head->scores + q, 1, QUERIES, head->values + column, head->value_stride,
                     cells_for(head->length, numbers), vectors, numbers);
        UNROLLED for (int r = 0; r < height_for(vectors); r++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                floats mixed = sums[r][v] * shares[q + r];
                float *to = out + (q + r) * stride + column + v * LANES;
                if (q + r < count && width == vectors * LANES) {
                    store(to, mixed);
                } else if (q + r < count) {
                    memcpy(to, &mixed, width * sizeof *to);
                }
            }
        }
    }
}

INLINE void attend_block(const attention_head *head, float *out, size_t stride, int count, ht_numbers numbers) {
    UNROLLED for (int vectors = 1; vectors <= ATTENTION_VECTORS; vectors++) {
        if (vectors == cpu_parts(count, LANES)) {
            weigh_keys(head, vectors, numbers);
        }
    }
    int c = 0;
    for (; c + QUERIES <= head->size; c += QUERIES) {
        mix_values(head, out, stride, count, c, QUERIES, ATTENTION_VECTORS, numbers);
    }
    for (; ATTENTION_VECTORS > 2 && c + 2 * LANES <= head->size; c += 2 * LANES) {
        mix_values(head, out, stride, count, c, 2 * LANES, 2, numbers);
    }
    for (; numbers == HT_NUMBERS_FP32 && c < head->size; c += LANES) {
        mix_values(head, out, stride, count, c, cpu_smaller(LANES, head->size - c), 1, numbers);
    }
}

/* `room` holds (length + 1, size) cells. The values come last. */
INLINE void round_keys_and_values(attention_head *head, cpu_cell *room) {
    const attention_head from = *head;
    int size = head->size;
    cpu_cell *keys = room;
    cpu_cell *values = room + (size_t)head->length * size / 2;
    for (int k = 0; k < from.length; k++) {
        const cpu_cell *key = from.keys + k * from.key_stride;
        for (int c = 0; c < size; c += 2 * LANES) {
            store(keys + (k * size + c) / 2, join_bf16(load(key + c), load(key + c + LANES)));
        }
    }
    for (int k = 0; k < from.length; k += 2) {
        const cpu_cell *value = from.values + k * from.value_stride;
        const cpu_cell *next = k + 1 < from.length ? value + from.value_stride : value; /* The last has no weight. */
        for (int c = 0; c < size; c += LANES) {
            store(values + k / 2 * size + c, zip_bf16(load(value + c), load(next + c)));
        }
    }
    head->keys = keys;
    head->key_stride = size / 2;
    head->values = values;
    head->value_stride = size;
}

INLINE attention_head start_head(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size,
                                 float *scratch) {
    const float *queries = cpu_row(qkv, rows.first) + column;
    return (attention_head){
        .keys = (const cpu_cell *)queries + out->columns,
        .values = (const cpu_cell *)queries + 2 * out->columns,
        .key_stride = qkv->stride,
        .value_stride = qkv->stride,
        .length = rows.end - rows.first,
        .size = size,
        .rough = out->only_rounded,
        .shares = scratch,
        .queries = (cpu_cell *)scratch + QUERIES,
        .scores = (cpu_cell *)scratch + QUERIES * (1 + cpu_padded(size)),
    };
}

INLINE void attend_in(ht_numbers numbers, const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column,
                      int size, float *scratch) {
    const float *queries = cpu_row(qkv, rows.first) + column;
    attention_head head = start_head(out, qkv, rows, column, size, scratch);
    if (numbers == HT_NUMBERS_BF16) {
        round_keys_and_values(&head, head.scores + QUERIES * (head.length + HIGH));
    }
    /* Blocks of like size, so that none is left with a single vector. */
    int vectors = cpu_parts(head.length, LANES);
    int block = cpu_parts(vectors, cpu_parts(vectors, ATTENTION_VECTORS)) * LANES;
    for (int q = 0; q < head.length; q += block) {
        int count = cpu_smaller(block, head.length - q);
        gather_queries(&head, queries + q * qkv->stride, qkv->stride, count, numbers);
        attend_block(&head, cpu_row(out, rows.first + q) + column, out->stride, count, numbers);
    }
}

static void attend(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size, float *scratch) {
    attend_in(HT_NUMBERS_FP32, out, qkv, rows, column, size, scratch);
}

#ifdef HAS_BF16
static inline void attend_in_bf16(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size,
                                  float *scratch) {
    if (out->only_rounded && size % (2 * LANES) == 0) {
        attend_in(HT_NUMBERS_BF16, out, qkv, rows, column, size, scratch);
    } else {
        attend(out, qkv, rows, column, size, scratch);
    }
}
#endif

#endif
