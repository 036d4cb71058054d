/*
 * The arithmetic of one instruction set, and the layouts that it works on. It is written once, in simd/, over a few
 * primitives, and compiled for each set. Every function treats a row the same way whichever rows come with it.
 */
#ifndef HT_KERNELS_CPU_ISA_H
#define HT_KERNELS_CPU_ISA_H

#include "kernels/backend.h"

enum {
    CPU_PAD = 64,        /* Rows and vectors are followed by zeros, up to a multiple of this many values. */
    CPU_LINE_CELLS = 16, /* The floats or cells in a cache line. */
    CPU_ROW_BLOCK = 8,   /* The most rows that `normalise` and `encode` take at once. */
    CPU_SPARE_ROWS = 16, /* Attention and products may read this many rows past the last. */
};

static inline int cpu_padded(int count) {
    return (count + CPU_PAD - 1) / CPU_PAD * CPU_PAD;
}

static inline int cpu_smaller(int a, int b) {
    return a < b ? a : b;
}

static inline int cpu_larger(int a, int b) {
    return a > b ? a : b;
}

/* How many parts of `size` it takes to hold `count`. */
static inline int cpu_parts(int count, int size) {
    return (count + size - 1) / size;
}

/* A byte q of a quantised row stands for (q − zero) × step, or a multiple of that: see simd/bounded_bytes.h. */
typedef struct {
    float step, zero;
    int32_t excess; /* See simd/winograd.h. */
} cpu_scale;

/* A weight is its byte times the step. `sum` is minus the sum of the row's bytes. */
typedef struct {
    float step, sum;
    int32_t excess;
} cpu_weight_scale;

/* Products read both operands in cells of four bytes: one fp32, two bf16 or four int8 values. */
typedef uint32_t __attribute__((may_alias)) cpu_cell;

struct ht_buffer {
    ht_rows rows;
    int columns;
    float *values; /* (rows, stride) */
    size_t stride;
    /* The same rows as products read them. NULL if none does. In fp32 they are the values themselves. */
    ht_numbers numbers;
    cpu_cell *cells; /* (rows, cell_stride) */
    size_t cell_stride;
    cpu_scale *scales; /* (rows), in int8 */
    bool only_rounded; /* Nothing reads the values but to round them, so they need not be exact. */
};

struct ht_matrix {
    int outputs, inputs;
    const float *bias;    /* (outputs) */
    const float *precise; /* (outputs, padded inputs), in place of all that follows. */
    ht_numbers numbers;
    int depth;             /* The cells of one row, with its headers. */
    const cpu_cell *cells; /* (panels, depth, panel width): a product reads each panel from start to end. */
    /* (outputs), in int8: each row's cpu_weight_scale. */
    const float *steps, *sums;
    const int32_t *excesses;
};

struct ht_vector {
    float *values;
    int count;
};

static inline float *cpu_row(const ht_buffer *buffer, int row) {
    return buffer->values + (size_t)row * buffer->stride;
}

typedef struct {
    int first, end;
} cpu_range;

typedef struct {
    const char *name;
    int panel;        /* The outputs that one call of `multiply` makes. */
    int depth_step;   /* A row's cells, less its headers, are rounded up to a multiple of this many. */
    int step_header;  /* The cells that an int8 row has before each such step: see simd/short_sums.h. */
    int product_rows; /* The rows that meet every panel before the next ones do. They stay in the second-level cache. */

    /* Encodes a padded row of weights, and may overwrite it. The scale is for int8. */
    cpu_weight_scale (*encode_weights)(cpu_cell *cells, float *weights, int count, ht_numbers numbers);
    /* A row of a table in 16 bits. Returns its step. */
    float (*shorten)(int16_t *out, const float *values, int count);

    /* One panel of out = in × matrixᵀ + bias. */
    void (*multiply)(const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, int panel, cpu_range rows);
    /* Applies the activation to the values, then makes their cells if the buffer has any. */
    void (*encode)(const ht_buffer *buffer, cpu_range rows, ht_activation activation);
    /* out = norm(in + residual ⊙ carry), or norm(in) without a residual. `out` may be either of them. */
    void (*normalise)(const ht_buffer *out, const ht_buffer *in, const ht_buffer *residual, const float *carry,
                      const ht_norm *norm, cpu_range rows);
    /* One head of one sentence. `scratch` holds cpu_attention_scratch floats. */
    void (*attend)(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size, float *scratch);

    /* These take padded rows. */
    float (*dot)(const float *a, const float *b, int count);
    /* out = a × a_weight + b × b_weight */
    void (*blend)(float *out, const float *a, float a_weight, const float *b, float b_weight, int count);
    /* out = a ⊙ b */
    void (*modulate)(float *out, const float *a, const float *b, int count);
    /* out += shorts × step */
    void (*add_shorts)(float *out, const int16_t *shorts, float step, int count);
    void (*gelu)(float *values, int count);
    /* One step of an LSTM. The gates are the sum of two (4, padded hidden) arrays. */
    void (*lstm_cell)(float *state, float *memory, const float *from_input, const float *from_state, int hidden);
} cpu_isa;

/* Attention takes up to CPU_PAD queries at a time, and keeps them, their scores and totals, and rounded keys and
 * values. */
static inline size_t cpu_attention_scratch(int longest, int size) {
    return (size_t)CPU_PAD * (cpu_padded(size) + 1) + (size_t)(2 * CPU_PAD + size) * (longest + 2 * CPU_SPARE_ROWS);
}

/* The set of that name, or the best for NULL. NULL, with a fault, if this CPU cannot run it in these numbers. */
const cpu_isa *cpu_isa_choose(const char *name, ht_numbers numbers, ht_fault *fault);

extern const cpu_isa cpu_portable, cpu_avx2, cpu_avx_vnni, cpu_avx512, cpu_avx512_vnni, cpu_avx512_bf16, cpu_avx512_zen,
    cpu_amx, cpu_neon_dot;

/* The parts of cpu_avx512 that are not those of cpu_avx2. */
enum { CPU_AVX512_PANEL = 64 };
void cpu_avx512_multiply(const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, int panel, cpu_range rows);
void cpu_avx512_attend(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size,
                       float *scratch);

#endif
