/* Layer norm, fused with whatever makes its input. A block takes a row and keeps it in registers. */
#include "kernels/cuda/values.cuh"

namespace ht {
namespace {

constexpr int MAX_THREADS = 1024;

/* Two arrays, so that the second sum need not wait until every warp has read the first. */
struct WarpSums {
    float values[MAX_THREADS / WARP], squares[MAX_THREADS / WARP];
};

__device__ __forceinline__ float block_sum(float value, float *of_warps) {
    value = warp_sum(value);
    if (threadIdx.x % WARP == 0) {
        of_warps[threadIdx.x / WARP] = value;
    }
    __syncthreads();
    float sum = 0;
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) {
        sum += of_warps[warp];
    }
    return sum;
}

/* `input(column)` gives a thread its share of row blockIdx.x. Gain and bias are padded with zeros, so `out` is too. */
template <class Input>
__device__ __forceinline__ void normalise(Rows out, Norm norm, float epsilon, Input input) {
    WarpSums &sums = shared<WarpSums>();
    int column = threadIdx.x * LANE_COLUMNS;
    Values row = column < out.columns ? input(column) : Values{};
    float sum = 0;
#pragma unroll
    for (float value : row.at) {
        sum += value;
    }
    float mean = block_sum(sum, sums.values) / out.columns;
    float squares = 0;
#pragma unroll
    for (int i = 0; i < LANE_COLUMNS; i++) {
        row.at[i] = column + i < out.columns ? row.at[i] - mean : 0;
        squares += row.at[i] * row.at[i];
    }
    float scale = rsqrtf(block_sum(squares, sums.squares) / out.columns + epsilon);
    if (column < out.columns) {
        Values gain = load(norm.gain + column);
        Values bias = load(norm.bias + column);
#pragma unroll
        for (int i = 0; i < LANE_COLUMNS; i++) {
            row.at[i] = row.at[i] * scale * gain.at[i] + bias.at[i];
        }
        store(out, blockIdx.x, column, row);
    }
}

__global__ void __launch_bounds__(MAX_THREADS)
    embed_kernel(Batch batch, Rows out, Rows pieces, Rows positions, Norm norm, float epsilon) {
    int row = blockIdx.x;
    if (row >= *batch.pieces.rows) {
        return;
    }
    normalise(out, norm, epsilon, [&](int column) {
        Values sum = load(pieces, batch.piece_ids[row], column);
        Values position = load(positions, batch.piece_places[row], column);
#pragma unroll
        for (int i = 0; i < LANE_COLUMNS; i++) {
            sum.at[i] += position.at[i];
        }
        return sum;
    });
}

template <Number NUMBER>
__global__ void __launch_bounds__(MAX_THREADS)
    add_norm_kernel(const int *rows, Rows state, Rows product, const float *bias, Rows residual, const float *carry,
                    Norm norm, float epsilon) {
    int row = blockIdx.x;
    if (row >= *rows) {
        return;
    }
    /* A constant leaves no branch between the loads, so they are all in flight at once. */
    state.number = product.number = residual.number = NUMBER;
    normalise(state, norm, epsilon, [&](int column) {
        Values sum = load(product, row, column);
        Values before = load(residual, row, column);
        Values shift = load(bias + column);
        Values scale = load(carry + column);
#pragma unroll
        for (int i = 0; i < LANE_COLUMNS; i++) {
            sum.at[i] += shift.at[i] + before.at[i] * scale.at[i];
        }
        return sum;
    });
}

__global__ void __launch_bounds__(MAX_THREADS)
    layer_norm_kernel(const int *rows, Rows out, Rows in, Norm norm, float epsilon) {
    int row = blockIdx.x;
    if (row < *rows) {
        normalise(out, norm, epsilon, [&](int column) { return load(in, row, column); });
    }
}

int threads_for_norm(Rows out) {
    if (out.columns > MAX_THREADS * LANE_COLUMNS) {
        fail("a layer norm of %d columns is too wide for the GPU, which takes %d", out.columns,
             MAX_THREADS * LANE_COLUMNS);
    }
    return divide_up(out.columns, WARP * LANE_COLUMNS) * WARP;
}

} // namespace

cudaError_t probe_kernels() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(layer_norm_kernel));
}

void embed(const Pass &pass, Rows out, Rows pieces, Rows positions, Norm norm, float epsilon) {
    launch(embed_kernel, pass.bucket, threads_for_norm(out), 0, pass.stream, pass.batch, out, pieces, positions, norm,
           epsilon);
}

void add_norm(const Pass &pass, ht_rows rows, Rows state, Rows product, const float *bias, Rows residual,
              const float *carry, Norm norm, float epsilon) {
    auto kernel = state.number == Number::FP16 ? add_norm_kernel<Number::FP16> : add_norm_kernel<Number::FP32>;
    launch(kernel, pass.bucket, threads_for_norm(state), 0, pass.stream, pass.extent(rows).rows, state, product, bias,
           residual, carry, norm, epsilon);
}

void layer_norm(const Pass &pass, ht_rows rows, Rows out, Rows in, Norm norm, float epsilon) {
    launch(layer_norm_kernel, pass.bucket, threads_for_norm(out), 0, pass.stream, pass.extent(rows).rows, out, in, norm,
           epsilon);
}

} // namespace ht
