/* The small kernels that make one row at a time. Each writes its row's padding too. */
#include "kernels/cuda/values.cuh"

namespace ht {
namespace {

constexpr int PRECISE_WARPS = 4;

int threads_for_row(Rows rows) {
    constexpr int MOST_WARPS = 8;
    return std::min(divide_up(rows.columns, WARP * LANE_COLUMNS), MOST_WARPS) * WARP;
}

__global__ void gelu_kernel(const int *rows, Rows state) {
    int row = blockIdx.x;
    if (row >= *rows) {
        return;
    }
    for (int column = threadIdx.x * LANE_COLUMNS; column < state.columns; column += blockDim.x * LANE_COLUMNS) {
        Values values = load(state, row, column);
#pragma unroll
        for (float &value : values.at) {
            value = gelu(value);
        }
        store(state, row, column, values);
    }
}

/* A warp takes a row. */
__global__ void precise_linear_kernel(const int *rows, Rows out, Rows in, Rows weights, const float *bias) {
    int row = blockIdx.x * PRECISE_WARPS + threadIdx.x / WARP;
    if (row >= *rows) {
        return;
    }
    for (int output = 0; output < padded(out.columns); output++) {
        float value = output < out.columns ? warp_dot(in, row, weights, output) + bias[output] : 0;
        if (threadIdx.x % WARP == 0) {
            set(out, row, output, value);
        }
    }
}

__global__ void pool_words_kernel(Batch batch, Rows out, Rows in, bool first_only) {
    int word = blockIdx.x;
    if (word >= *batch.words.rows) {
        return;
    }
    int first = batch.word_first_piece[word];
    int count = first_only ? 1 : batch.word_piece_count[word];
    float share = 1.0F / count;
    for (int column = threadIdx.x * LANE_COLUMNS; column < out.columns; column += blockDim.x * LANE_COLUMNS) {
        Values mean{};
        for (int piece = first; piece < first + count; piece++) {
            Values values = load(in, piece, column);
#pragma unroll
            for (int i = 0; i < LANE_COLUMNS; i++) {
                mean.at[i] += values.at[i] * share;
            }
        }
        store(out, word, column, mean);
    }
}

__global__ void to_lstm_order_kernel(Batch batch, Rows out, Rows in) {
    int word = blockIdx.x;
    if (word >= *batch.words.rows) {
        return;
    }
    for (int column = threadIdx.x * LANE_COLUMNS; column < in.columns; column += blockDim.x * LANE_COLUMNS) {
        store(out, batch.lstm_row[word], column, load(in, word, column));
    }
}

__global__ void from_lstm_order_kernel(Batch batch, Rows out, Rows in) {
    int word = blockIdx.x;
    if (word >= *batch.words.rows) {
        return;
    }
    int row = batch.lstm_row[word];
    int hidden = out.columns / 2;
    for (int column = threadIdx.x; column < padded(out.columns); column += blockDim.x) {
        int from = column < hidden ? column : padded(hidden) + column - hidden;
        set(out, word, column, column < out.columns ? get(in, row, from) : 0);
    }
}

} // namespace

void apply_gelu(const Pass &pass, ht_rows rows, Rows state) {
    launch(gelu_kernel, pass.bucket, threads_for_row(state), 0, pass.stream, pass.extent(rows).rows, state);
}

void precise_linear(const Pass &pass, ht_rows rows, Rows out, Rows in, Rows weights, const float *bias) {
    launch(precise_linear_kernel, divide_up(pass.bucket, PRECISE_WARPS), PRECISE_WARPS * WARP, 0, pass.stream,
           pass.extent(rows).rows, out, in, weights, bias);
}

void pool_words(const Pass &pass, Rows out, Rows in, ht_pooling pooling) {
    launch(pool_words_kernel, pass.bucket, threads_for_row(out), 0, pass.stream, pass.batch, out, in,
           pooling == HT_POOL_FIRST);
}

void to_lstm_order(const Pass &pass, Rows out, Rows in) {
    launch(to_lstm_order_kernel, pass.bucket, WARP, 0, pass.stream, pass.batch, out, in);
}

void from_lstm_order(const Pass &pass, Rows out, Rows in) {
    launch(from_lstm_order_kernel, pass.bucket, 2 * WARP, 0, pass.stream, pass.batch, out, in);
}

} // namespace ht
