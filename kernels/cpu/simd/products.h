/*
 * Matrix products. A tile of a few rows by one panel keeps its sums in registers from the first input to the last.
 * The first tile brings the panel into the cache, the others find it there, and all of them fetch a part of the next.
 */
#ifndef HT_KERNELS_CPU_SIMD_PRODUCTS_H
#define HT_KERNELS_CPU_SIMD_PRODUCTS_H

enum { PANEL = TILE_VECTORS * LANES, MOST_TILE_ROWS = 8 };
/* A step of a product prefetches once, unless it is a whole block: one line of the next panel would then be too few. */
#ifdef BYTES_IN_BLOCKS
enum { STEP_HEADER = BLOCK_HEADER, CELLS_PER_PREFETCH = 4 * CPU_LINE_CELLS / PANEL };
#else
enum { STEP_HEADER = 0, CELLS_PER_PREFETCH = 4 };
#endif

typedef struct {
    const ht_buffer *out, *in;
    const ht_matrix *matrix;
    const cpu_cell *weights;
    int column;
    uintptr_t prefetch_address; /* It may lie past the weights, which a prefetch allows. */
    size_t prefetch_step;       /* The bytes that it moves with each cell. */
} panel_product;

typedef floats tile[MOST_TILE_ROWS][TILE_VECTORS];

INLINE floats splat_cell(const cpu_cell *cell) {
    return (floats)(*cell + (bits){0});
}

INLINE void load_panel_row(floats out[TILE_VECTORS], const cpu_cell *weights) {
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
        out[v] = load(weights + v * LANES);
    }
}

INLINE floats add_products(floats sums, floats a, floats w, ht_numbers numbers) {
#ifndef BYTES_IN_BLOCKS
    if (numbers == HT_NUMBERS_INT8) {
        return add_byte_products(sums, a, w);
    }
#endif
    return numbers == HT_NUMBERS_BF16 ? add_bf16_products(sums, a, w) : fused(a, w, sums);
}

#ifdef BYTES_IN_TRIPLES
INLINE floats start_sums(const panel_product *product, int row, int vector) {
    bits excesses = (bits)load(product->matrix->excesses + product->column + vector * LANES);
    return (floats)(-excesses - (uint32_t)product->in->scales[row].excess);
}

INLINE int add_next_cells(tile sums, const cpu_cell *in, size_t stride, const cpu_cell *weights, int height,
                          ht_numbers numbers) {
    (void)numbers;
    add_byte_triples(sums, in, stride, weights, height);
    return TRIPLE;
}
#else
INLINE floats start_sums(const panel_product *product, int row, int vector) {
    (void)product, (void)row, (void)vector;
    return splat(0);
}

/* Adds the products of the next cell of each row, or of the next block. Returns how many cells, without a header. */
INLINE int add_next_cells(tile sums, const cpu_cell *in, size_t stride, const cpu_cell *weights, int height,
                          ht_numbers numbers) {
#ifdef BYTES_IN_BLOCKS
    if (numbers == HT_NUMBERS_INT8) {
        add_byte_block(sums, in, stride, weights, height);
        return BLOCK;
    }
#endif
    floats first[TILE_VECTORS];
    load_panel_row(first, weights);
    UNROLLED for (int r = 0; r < height; r++) {
        floats a = splat_cell(in + r * stride);
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            sums[r][v] = add_products(sums[r][v], a, first[v], numbers);
        }
    }
    return 1;
}
#endif

/* Sums as outputs. `totals`, `steps` and `bias` point at the values of their columns. */
INLINE floats finish_sums(floats x, ht_numbers numbers, cpu_scale scale, const void *totals, const void *steps,
                          const void *bias) {
    if (numbers != HT_NUMBERS_INT8) {
        return x + load(bias);
    }
    x = __builtin_convertvector((ints)x, floats);
#if defined(BYTES_IN_BLOCKS) || defined(BYTES_IN_TRIPLES)
    (void)totals; /* All rows have the same zero, so the sums have started without it. */
#else
    x = fused(load(totals), splat(scale.zero), x);
#endif
    return fused(x * scale.step, load(steps), load(bias));
}

INLINE void store_tile(const panel_product *product, tile sums, int row, int height, ht_numbers numbers) {
    const float *bias = product->matrix->bias + product->column;
    const float *steps = product->matrix->steps + product->column;
    const float *totals = product->matrix->sums + product->column;
    const cpu_scale *scales = product->in->scales + row;
    float *out = cpu_row(product->out, row) + product->column;
    size_t stride = product->out->stride;
    OPAQUE(bias);
    OPAQUE(steps);
    OPAQUE(totals);
    OPAQUE(scales);
    UNROLLED for (int r = 0; r < height; r++, out += stride) {
        OPAQUE(out);
        cpu_scale scale = numbers == HT_NUMBERS_INT8 ? scales[r] : (cpu_scale){0};
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            int c = v * LANES;
            floats x = finish_sums(sums[r][v], numbers, scale, totals + c, steps + c, bias + c);
            store(out + c, x);
        }
    }
}

/* Stores that miss the cache would hold up the next tile. */
INLINE void fetch_outputs(const panel_product *product, int row, int height) {
    const float *out = cpu_row(product->out, row) + product->column;
    UNROLLED for (int r = 0; r < height; r++, out += product->out->stride) {
        OPAQUE(out);
        UNROLLED for (int c = 0; c < PANEL; c += CPU_LINE_CELLS) {
            __builtin_prefetch(out + c, 1);
        }
    }
}

INLINE void multiply_tile(panel_product *product, int row, int height, ht_numbers numbers) {
    fetch_outputs(product, row, height);
    tile sums;
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            sums[r][v] = start_sums(product, row + r, v);
        }
    }
    size_t stride = product->in->cell_stride;
    size_t prefetch_step = product->prefetch_step;
    uintptr_t prefetch_address = product->prefetch_address;
    const cpu_cell *in = product->in->cells + row * stride;
    const cpu_cell *weights = product->weights;
    const cpu_cell *end = in + product->matrix->depth;
    do {
        int cells = add_next_cells(sums, in, stride, weights, height, numbers);
        int stored = cells + (numbers == HT_NUMBERS_INT8 ? STEP_HEADER : 0);
        UNROLLED for (int cell = 0; cell < cells; cell += CELLS_PER_PREFETCH) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            __builtin_prefetch((const void *)(prefetch_address + cell * prefetch_step), 0, 2);
        }
        prefetch_address += stored * prefetch_step;
        in += stored;
        weights += stored * PANEL;
    } while (in < end);
    product->prefetch_address = prefetch_address;
    store_tile(product, sums, row, height, numbers);
}

/* Tiles are of equal height, since a low one cannot keep the multipliers busy. */
INLINE void multiply_tiles(panel_product product, cpu_range rows, int tallest, ht_numbers numbers) {
    int tiles = cpu_parts(rows.end - rows.first, tallest);
    int least = (rows.end - rows.first) / tiles;
    int taller = (rows.end - rows.first) % tiles;
    product.prefetch_step = cpu_smaller(cpu_parts(PANEL * sizeof(cpu_cell), tiles), 64);
    for (int t = 0, row = rows.first; t < tiles; t++) {
        int height = least + (t < taller);
        UNROLLED for (int h = 1; h <= tallest; h++) {
            if (height == h) {
                multiply_tile(&product, row, h, numbers);
            }
        }
        row += height;
    }
}

static inline void multiply(const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, int panel,
                            cpu_range rows) {
    size_t cells = (size_t)matrix->depth * PANEL;
    const cpu_cell *weights = matrix->cells + panel * cells;
    const panel_product product = {
        out, in, matrix, weights, panel * PANEL, .prefetch_address = (uintptr_t)(weights + cells)};
#ifdef BYTES_IN_TRIPLES
    multiply_tiles(product, rows, BYTE_TILE_ROWS, HT_NUMBERS_INT8); /* Such a set has no other numbers. */
#else
    if (matrix->numbers == HT_NUMBERS_INT8) {
        multiply_tiles(product, rows, BYTE_TILE_ROWS, HT_NUMBERS_INT8);
#ifdef HAS_BF16
    } else if (matrix->numbers == HT_NUMBERS_BF16) {
        multiply_tiles(product, rows, TILE_ROWS, HT_NUMBERS_BF16);
#endif
    } else {
        multiply_tiles(product, rows, TILE_ROWS, HT_NUMBERS_FP32);
    }
#endif
}

#endif
