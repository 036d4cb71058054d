/*
 * Attention for one head of one sentence. Queries lie across the lanes, so softmax works straight down the scores
 * with no sums across a vector, and keys and values are read where they are.
 */
#ifndef HT_KERNELS_CPU_SIMD_ATTENTION_H
#define HT_KERNELS_CPU_SIMD_ATTENTION_H

enum { HEIGHT = 4, QUERIES = ATTENTION_VECTORS * LANES };

typedef floats attention_tile[HEIGHT][ATTENTION_VECTORS];

typedef struct {
    const float *keys, *values; /* (length, stride) */
    size_t stride;
    int length, size;
    bool rough;
    float *queries; /* (size, QUERIES) */
    float *scores;  /* (length, QUERIES) */
    float *shares;  /* (QUERIES): one over each query's total */
} head_job;

/* sums[r] = the sum over k of a[r × a_row + k × a_step] × b[k × b_step ...] */
INLINE void sum_products(attention_tile sums, const float *a, size_t a_row, size_t a_step, const float *b,
                         size_t b_step, int depth, int vectors) {
    UNROLLED for (int r = 0; r < HEIGHT; r++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[r][v] = splat(0);
        }
    }
    for (int k = 0; k < depth; k++, a += a_step, b += b_step) {
        UNROLLED for (int r = 0; r < HEIGHT; r++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                sums[r][v] = fused(splat(a[r * a_row]), load(b + v * LANES), sums[r][v]);
            }
        }
    }
}

/* Lanes past the last query repeat it. The factor turns softmax's exp(x / √size) into a power of two. */
static void gather_queries(const head_job *job, const float *first, int count) {
    float factor = (float)M_LOG2E / sqrtf(job->size);
    for (int q = 0; q < count; q += LANES) {
        for (int c = 0; c < job->size; c += LANES) {
            floats block[LANES];
            UNROLLED for (int r = 0; r < LANES; r++) {
                block[r] = load(first + cpu_smaller(q + r, count - 1) * job->stride + c) * factor;
            }
            transpose(block);
            UNROLLED for (int r = 0; r < LANES; r++) {
                store(job->queries + (c + r) * QUERIES + q, block[r]);
            }
        }
    }
}

INLINE void exponentiate(const head_job *job, const floats *highest, int vectors, bool rough) {
    floats totals[ATTENTION_VECTORS] = {0};
    float *scores = job->scores;
    for (int k = job->length; k > 0; k--, scores += QUERIES) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            floats weight = power_of_two(load(scores + v * LANES) - highest[v], rough);
            store(scores + v * LANES, weight);
            totals[v] += weight;
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        store(job->shares + v * LANES, 1 / totals[v]);
    }
}

INLINE void weigh_keys(const head_job *job, int vectors) {
    floats highest[ATTENTION_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        highest[v] = splat(-INFINITY);
    }
    for (int k = 0; k < job->length; k += HEIGHT) {
        attention_tile sums;
        sum_products(sums, job->keys + k * job->stride, job->stride, 1, job->queries, QUERIES, job->size, vectors);
        float *scores = job->scores + k * QUERIES;
        int left = job->length - k;
        UNROLLED for (int r = 0; r < HEIGHT; r++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                store(scores + r * QUERIES + v * LANES, sums[r][v]);
                highest[v] = r < left ? higher(highest[v], sums[r][v]) : highest[v];
            }
        }
    }
    if (job->rough) {
        exponentiate(job, highest, vectors, true);
    } else {
        exponentiate(job, highest, vectors, false);
    }
}

/* `width` columns from `column` on, which `vectors` cover. */
INLINE void mix_values(const head_job *job, float *out, size_t stride, int count, int column, int width, int vectors) {
    for (int q = 0; q < count; q += HEIGHT) {
        attention_tile sums;
        sum_products(sums, job->scores + q, 1, QUERIES, job->values + column, job->stride, job->length, vectors);
        UNROLLED for (int r = 0; r < HEIGHT; r++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                floats mixed = sums[r][v] * job->shares[q + r];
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

static void attend_block(const head_job *job, float *out, size_t stride, int count) {
    UNROLLED for (int vectors = 1; vectors <= ATTENTION_VECTORS; vectors++) {
        if (vectors == cpu_parts(count, LANES)) {
            weigh_keys(job, vectors);
        }
    }
    int c = 0;
    for (; c + QUERIES <= job->size; c += QUERIES) {
        mix_values(job, out, stride, count, c, QUERIES, ATTENTION_VECTORS);
    }
    for (; ATTENTION_VECTORS > 2 && c + 2 * LANES <= job->size; c += 2 * LANES) {
        mix_values(job, out, stride, count, c, 2 * LANES, 2);
    }
    for (; c < job->size; c += LANES) {
        mix_values(job, out, stride, count, c, cpu_smaller(LANES, job->size - c), 1);
    }
}

static void attend(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size, float *scratch) {
    const float *queries = cpu_row(qkv, rows.first) + column;
    const head_job job = {
        .keys = queries + out->columns,
        .values = queries + 2 * out->columns,
        .stride = qkv->stride,
        .length = rows.end - rows.first,
        .size = size,
        .rough = out->cells && out->numbers == HT_NUMBERS_INT8,
        .shares = scratch,
        .queries = scratch + QUERIES,
        .scores = scratch + QUERIES * (1 + cpu_padded(size)),
    };
    /* Blocks of like size, so that none is left with a single vector. */
    int vectors = cpu_parts(job.length, LANES);
    int block = cpu_parts(vectors, cpu_parts(vectors, ATTENTION_VECTORS)) * LANES;
    for (int q = 0; q < job.length; q += block) {
        int count = cpu_smaller(block, job.length - q);
        gather_queries(&job, queries + q * job.stride, count);
        attend_block(&job, cpu_row(out, rows.first + q) + column, out->stride, count);
    }
}

#endif
