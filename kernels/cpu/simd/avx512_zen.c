/* AVX-512 with VNNI and bf16 on Zen 4 and later, where int8 products are faster by Winograd's method. */
#define BYTES_IN_TRIPLES
enum { BYTE_TILE_ROWS = 4, ACTIVATION_LIMIT = 126, WEIGHT_LIMIT = 64 };

#include "kernels/cpu/simd/avx512_vnni.h"

#include "kernels/cpu/simd/winograd.h"

#include "kernels/cpu/simd/kernels.h"

/* Rows this wide are those inside a feed-forward layer, with a few large values among many small ones. Seven bits there
 * would add about as much error as in all the other products together, so they keep eight, and plain VNNI. */
static bool keeps_eight_bits(int columns) {
    return columns > 1024;
}

static cpu_weight_scale encode_weights_by_width(cpu_cell *cells, const float *weights, int count, ht_numbers numbers) {
    return (keeps_eight_bits(count) ? cpu_avx512_bf16.encode_weights : encode_weights)(cells, weights, count, numbers);
}

static void encode_by_width(const ht_buffer *buffer, cpu_range rows, ht_activation activation) {
    (keeps_eight_bits(buffer->columns) ? cpu_avx512_bf16.encode : encode)(buffer, rows, activation);
}

static void multiply_by_width(const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, int panel,
                              cpu_range rows) {
    (keeps_eight_bits(matrix->inputs) ? cpu_avx512_bf16.multiply : multiply)(out, in, matrix, panel, rows);
}

const cpu_isa cpu_avx512_zen = {
    .name = "avx512-zen",
    .panel = PANEL,
    .depth_step = TRIPLE,
    .product_rows = 192,
    .encode_weights = encode_weights_by_width,
    .shorten = shorten,
    .multiply = multiply_by_width,
    .encode = encode_by_width,
    .normalise = normalise,
    .attend = attend_in_bf16,
    .dot = dot,
    .blend = blend,
    .modulate = modulate,
    .add_shorts = add_shorts,
    .gelu = apply_gelu,
    .lstm_cell = lstm_cell,
};
