/*
 * Matrix products in bf16 and int8. Both instructions multiply 32-bit words (two bf16 or four int8 along the depth),
 * so both use one layout: panels of 32 columns, each (depth in words, 32). A tile is 8 rows of one panel.
 */
#include "vectors.h"

enum { ROWS = 8, PANEL = 32, BLOCK_BYTES = 384 * 1024, LINE_WORDS = 16 };

/* Row-major, in fp32 or bf16. */
typedef struct {
    void *data;
    long rows, columns;
    bool fp32;
} matrix;

/* out = (bytes × weights, scaled) + left × right + bias. Each term may be absent. */
typedef struct {
    const uint32_t *bytes, *weights; /* From quantise_rows, and int8 panels. */
    const float *row_scales, *column_scales;
    const int32_t *offsets; /* −128 × each column's sum, since `bytes` are stored plus 128. */
    long int8_words;
    const uint32_t *left, *right; /* From pack_rows or, if left_in_panels, pack_columns; and bf16 panels. */
    long bf16_words;
    bool left_in_panels;
    const float *bias;
} terms;

/* Zero beyond the matrix's edges. */
static inline __m512 lanes_at(matrix m, long row, long column) {
    __mmask16 mask = row < m.rows ? first_lanes(m.columns - column) : 0;
    long at = row * m.columns + column;
    return m.fp32 ? _mm512_maskz_loadu_ps(mask, (float *)m.data + at)
                  : widen(_mm256_maskz_loadu_epi16(mask, (bf16 *)m.data + at));
}

/* The depth runs along the rows: (rows up to 8, columns up to 16). */
void pack_rows(const matrix *m, bf16 *out) {
    matrix in = *m;
    long depth = round_up(in.columns, LANES);
#pragma omp parallel for firstprivate(in)
    for (long row = 0; row < round_up(in.rows, ROWS); row++) {
        for (long k = 0; k < depth; k += LANES) {
            store(out + row * depth + k, lanes_at(in, row, k));
        }
    }
}

static inline __m512i low_halves(matrix m, long row, long column) {
    if (!m.fp32 && row < m.rows && column + LANES <= m.columns) {
        return _mm512_cvtepu16_epi32(_mm256_loadu_epi16((bf16 *)m.data + row * m.columns + column));
    }
    return _mm512_cvtepu16_epi32(narrow(lanes_at(m, row, column)));
}

/* Panels of a matrix whose depth runs down its columns. */
void pack_columns(const matrix *m, uint32_t *out) {
    matrix in = *m;
    long words = round_up(in.rows, LANES) / 2;
#pragma omp parallel for firstprivate(in)
    for (long first = 0; first < words; first += ROWS) {
        for (long column = 0; column < round_up(in.columns, PANEL); column += LANES) {
            uint32_t *to = out + column / PANEL * PANEL * words + column % PANEL;
            for (long k = first; k < first + ROWS; k++) {
                __m512i high = _mm512_slli_epi32(low_halves(in, 2 * k + 1, column), 16);
                _mm512_storeu_si512(to + k * PANEL, low_halves(in, 2 * k, column) | high);
            }
        }
    }
}

/* Panels of the transpose of a matrix whose depth runs along its rows. */
void pack_transposed(const matrix *m, uint32_t *out) {
    matrix in = *m;
    long words = round_up(in.columns, LANES) / 2;
#pragma omp parallel for firstprivate(in)
    for (long first = 0; first < in.rows; first += PANEL) {
        for (long k = 0; k < words; k += LANES / 2) {
            uint32_t block[PANEL][LANES / 2];
            for (long row = 0; row < PANEL; row++) {
                store((bf16 *)block[row], lanes_at(in, first + row, 2 * k));
            }
            for (long word = 0; word < LANES / 2; word++) {
                for (long row = 0; row < PANEL; row++) {
                    out[first * words + (k + word) * PANEL + row] = block[row][word];
                }
            }
        }
    }
}

/* Each row, times `factors`, to int8 plus 128 with a scale of its own. The columns are a multiple of 16. */
void quantise_rows(const matrix *m, const float *factors, uint8_t *out, float *scales) {
    matrix in = *m;
#pragma omp parallel for firstprivate(in)
    for (long row = 0; row < round_up(in.rows, ROWS); row++) {
        __m512 peak = _mm512_set1_ps(1e-20F);
        for (long k = 0; k < in.columns; k += LANES) {
            peak = _mm512_max_ps(peak, _mm512_abs_ps(lanes_at(in, row, k) * _mm512_loadu_ps(factors + k)));
        }
        scales[row] = _mm512_reduce_max_ps(peak) / 127;
        float inverse = 1 / scales[row];
        for (long k = 0; k < in.columns; k += LANES) {
            __m512i whole = _mm512_cvtps_epi32(lanes_at(in, row, k) * _mm512_loadu_ps(factors + k) * inverse + 128);
            _mm_storeu_epi8(out + row * in.columns + k, _mm512_cvtepi32_epi8(whole));
        }
    }
}

#define EACH_SUM \
    _Pragma("GCC unroll 8") for (long r = 0; r < ROWS; r++) _Pragma("GCC unroll 2") for (long v = 0; v < 2; v++)

static inline void add_int8(const terms *t, long row, long column, __m512 sums[ROWS][2]) {
    const uint32_t *a = t->bytes + row * t->int8_words, *b = t->weights + column * t->int8_words;
    __m512i whole[ROWS][2];
    EACH_SUM {
        whole[r][v] = _mm512_loadu_si512(t->offsets + column + v * LANES);
    }
    for (long k = 0; k < t->int8_words; k++) {
        EACH_SUM {
            /* GCC copies every sum in and out of another register when this is written as an intrinsic. */
            __asm__("vpdpbusd %2, %1, %0"
                    : "+v"(whole[r][v])
                    : "v"(_mm512_set1_epi32((int)a[r * t->int8_words + k])),
                      "v"(_mm512_loadu_si512(b + k * PANEL + v * LANES)));
        }
    }
    EACH_SUM {
        __m512 scale = _mm512_loadu_ps(t->column_scales + column + v * LANES) * t->row_scales[row + r];
        sums[r][v] = _mm512_cvtepi32_ps(whole[r][v]) * scale;
    }
}

static inline void add_bf16(const terms *t, long row, long column, __m512 sums[ROWS][2]) {
    long words = t->bf16_words, along = t->left_in_panels ? PANEL : 1, down = t->left_in_panels ? 1 : words;
    const uint32_t *a = t->left + row / PANEL * PANEL * words + row % PANEL * down, *b = t->right + column * words;
    for (long k = 0; k < words; k++) {
        EACH_SUM {
            __asm__("vdpbf16ps %2, %1, %0"
                    : "+v"(sums[r][v])
                    : "v"(_mm512_set1_epi32((int)a[r * down + k * along])),
                      "v"(_mm512_loadu_si512(b + k * PANEL + v * LANES)));
        }
    }
}

static void tile(const terms *t, long row, long column, matrix out) {
    __m512 sums[ROWS][2];
    EACH_SUM {
        sums[r][v] = _mm512_setzero_ps();
        __builtin_prefetch((char *)out.data + ((row + r) * out.columns + column + v * LANES) * (out.fp32 ? 4 : 2), 1);
    }
    if (t->int8_words) {
        add_int8(t, row, column, sums);
    }
    add_bf16(t, row, column, sums);
    const float *bias = t->bias;
    EACH_SUM {
        long first = column + v * LANES, at = (row + r) * out.columns + first;
        __mmask16 mask = row + r < out.rows ? first_lanes(out.columns - first) : 0;
        __m512 sum = sums[r][v];
        if (bias) {
            sum += _mm512_maskz_loadu_ps(mask, bias + first);
        }
        if (out.fp32) {
            _mm512_mask_storeu_ps((float *)out.data + at, mask, sum);
        } else {
            _mm256_mask_storeu_epi16((bf16 *)out.data + at, mask, narrow(sum));
        }
    }
}

/* A block of rows stays in L2 while the panels pass by, and each tile fetches its share of the next panel. */
void product(const terms *t, const matrix *out) {
    long words = t->int8_words ? t->int8_words : t->bf16_words;
    const uint32_t *panels = t->int8_words ? t->weights : t->right;
    long blocks = out->rows * words * 4 / BLOCK_BYTES + 1, block = round_up(out->rows / blocks + 1, ROWS);
    long share = round_up(words * PANEL / (block / ROWS), LINE_WORDS);
#pragma omp parallel for collapse(2)
    for (long first = 0; first < out->rows; first += block) {
        for (long column = 0; column < out->columns; column += PANEL) {
            const uint32_t *ahead = panels + (column + PANEL < out->columns ? column + PANEL : 0) * words;
            for (long row = first; row < least(first + block, out->rows); row += ROWS) {
                long from = (row - first) / ROWS * share;
                for (long word = from; word < least(from + share, words * PANEL); word += LINE_WORDS) {
                    __builtin_prefetch(ahead + word, 0, 2);
                }
                tile(t, row, column, *out);
            }
        }
    }
}
