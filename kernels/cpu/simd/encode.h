/* Puts rows into the numbers that products read. */
#ifndef HT_KERNELS_CPU_SIMD_ENCODE_H
#define HT_KERNELS_CPU_SIMD_ENCODE_H

static void round_to_bf16(cpu_cell *cells, const float *row, int count) {
    for (int c = 0; c < count; c += 2 * LANES) {
        store(cells + c / 2, join_bf16(load(row + c), load(row + c + LANES)));
    }
}

static void encode(const ht_buffer *buffer, cpu_range rows, ht_activation activation) {
    int count = buffer->columns;
    for (int r = rows.first; count % CPU_PAD != 0 && r < rows.end; r++) {
        memset(cpu_row(buffer, r) + count, 0, (cpu_padded(count) - count) * sizeof(float));
    }
    if (activation == HT_ACTIVATION_GELU && buffer->only_rounded && buffer->numbers == HT_NUMBERS_INT8) {
        quantise(buffer, rows, true);
        return;
    }
    for (int r = rows.first; r < rows.end; r++) {
        if (activation == HT_ACTIVATION_GELU) {
            apply_gelu(cpu_row(buffer, r), count);
        }
        if (buffer->cells && buffer->numbers == HT_NUMBERS_BF16) {
            round_to_bf16(buffer->cells + r * buffer->cell_stride, cpu_row(buffer, r), count);
        }
    }
    if (buffer->cells && buffer->numbers == HT_NUMBERS_INT8) {
        quantise(buffer, rows, false);
    }
}

static cpu_weight_scale encode_weights(cpu_cell *cells, float *weights, int count, ht_numbers numbers) {
    if (numbers == HT_NUMBERS_INT8) {
        return round_weights(cells, weights, count);
    }
    if (numbers == HT_NUMBERS_BF16) {
        round_to_bf16(cells, weights, count);
    } else {
        memcpy(cells, weights, cpu_padded(count) * sizeof *weights);
    }
    return (cpu_weight_scale){0};
}

#endif
