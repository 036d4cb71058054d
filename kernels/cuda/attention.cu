/*
 * Attention over a packed batch. A block takes one head of one Tile, and walks its sentence's keys with an online
 * softmax, so scores never leave registers and no row of another sentence is ever read.
 */
#include "kernels/cuda/values.cuh"

namespace ht {
namespace {

/* ---- On tensor cores: fp16, heads of 32 or 64 ---- */

constexpr int STEP = 16; /* Queries for each warp, and keys for each step: the side of multiply_add's `a`. */
constexpr int THREADS = TILE_QUERIES / STEP * WARP;
constexpr int STAGED_KEYS = 64;
constexpr float LOG2_E = 1.44269504F;

/* With 16 bytes more in each row, the eight rows of a matrix fall in different banks. */
template <int SIZE>
using StagedRow = __half[SIZE + LANE_COLUMNS];

template <int SIZE>
struct alignas(16) Stage {
    StagedRow<SIZE> queries[TILE_QUERIES], keys[STAGED_KEYS], values[STAGED_KEYS];
};

/* A lane's share of its warp's 16 queries: a quarter of rows lane / 4 and lane / 4 + 8. */
template <int SIZE>
struct Softmax {
    float highest[2] = {-INFINITY, -INFINITY};
    float total[2] = {};
    float sums[SIZE / 8][4] = {};
};

/* ROWS rows of one head on their way from global to shared memory, among MOVERS threads. Reading and writing are
 * apart so that a thread has all its loads in flight before it waits for one. */
template <int SIZE, int ROWS, int MOVERS>
struct Transfer {
    static constexpr int ROW_PARTS = SIZE / LANE_COLUMNS;
    static constexpr int PARTS = ROWS * ROW_PARTS / MOVERS;
    uint4 parts[PARTS];

    __device__ __forceinline__ static int row(int part) {
        return (part * MOVERS + threadIdx.x % MOVERS) / ROW_PARTS;
    }

    __device__ __forceinline__ static int column() {
        return threadIdx.x % ROW_PARTS * LANE_COLUMNS;
    }

    /* Rows from `count` on are zeros: even at a weight of 0, a neighbour's NaN would spread. */
    __device__ __forceinline__ Transfer(Rows from, int first_row, int count, int first_column) {
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            parts[i] = uint4{};
            if (row(i) < count) {
                const __half *part = address<__half>(from, first_row + row(i), first_column + column());
                parts[i] = __ldg(reinterpret_cast<const uint4 *>(part));
            }
        }
    }

    __device__ __forceinline__ void write(StagedRow<SIZE> *to) const {
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            *reinterpret_cast<uint4 *>(&to[row(i)][column()]) = parts[i];
        }
    }
};

/* By the whole block: up to STAGED_KEYS of `count` keys, and their values. */
template <int SIZE>
__device__ __forceinline__ void stage_keys(Stage<SIZE> &stage, Rows qkv, int first_row, int count, int column) {
    int width = qkv.columns / 3;
    Transfer<SIZE, STAGED_KEYS, THREADS> keys(qkv, first_row, count, width + column);
    Transfer<SIZE, STAGED_KEYS, THREADS> values(qkv, first_row, count, 2 * width + column);
    keys.write(stage.keys);
    values.write(stage.values);
}

/* 16 queries by 16 keys, as two products of 16 × 8, in units of log 2. Keys from `count` on get no weight. */
template <int SIZE>
__device__ __forceinline__ void score(float (&scores)[2][4], const StagedRow<SIZE> *queries,
                                      const StagedRow<SIZE> *keys, int count) {
    int lane = threadIdx.x % WARP;
#pragma unroll
    for (int column = 0; column < SIZE; column += STEP) {
        uint32_t query[4], key[4];
        load_matrices<false>(query, &queries[lane % 16][column + lane / 16 * 8]);
        load_matrices<false>(key, &keys[lane / 16 * 8 + lane % 8][column + lane / 8 % 2 * 8]);
        multiply_add(scores[0], query, key[0], key[1]);
        multiply_add(scores[1], query, key[2], key[3]);
    }
    float scale = LOG2_E / sqrtf(SIZE);
#pragma unroll
    for (int side = 0; side < 2; side++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            int key = side * 8 + lane % 4 * 2 + i % 2;
            scores[side][i] = key < count ? scores[side][i] * scale : -INFINITY;
        }
    }
}

/* Turns scores into weights, held as multiply_add's `a`, and scales what came before to the new highest score. */
template <int SIZE>
__device__ __forceinline__ void weigh(uint32_t (&weights)[4], const float (&scores)[2][4], Softmax<SIZE> &softmax) {
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float highest =
            fmaxf(fmaxf(scores[0][2 * row], scores[0][2 * row + 1]), fmaxf(scores[1][2 * row], scores[1][2 * row + 1]));
        highest = fmaxf(highest, __shfl_xor_sync(ALL_LANES, highest, 1));
        highest = fmaxf(highest, __shfl_xor_sync(ALL_LANES, highest, 2));
        highest = fmaxf(highest, softmax.highest[row]);
        float fade = exp2f(softmax.highest[row] - highest);
        softmax.highest[row] = highest;
        softmax.total[row] *= fade;
#pragma unroll
        for (int side = 0; side < 2; side++) {
            float left = exp2f(scores[side][2 * row] - highest);
            float right = exp2f(scores[side][2 * row + 1] - highest);
            softmax.total[row] += left + right;
            weights[2 * side + row] = pack(left, right);
        }
#pragma unroll
        for (auto &sums : softmax.sums) {
            sums[2 * row] *= fade;
            sums[2 * row + 1] *= fade;
        }
    }
}

/* One warp's queries against `count` staged keys. */
template <int SIZE>
__device__ __forceinline__ void attend(Softmax<SIZE> &softmax, const StagedRow<SIZE> *queries, const Stage<SIZE> &stage,
                                       int count) {
    int lane = threadIdx.x % WARP;
#pragma unroll 1
    for (int first = 0; first < count; first += STEP) {
        float scores[2][4] = {};
        uint32_t weights[4];
        score<SIZE>(scores, queries, stage.keys + first, count - first);
        weigh(weights, scores, softmax);
#pragma unroll
        for (int column = 0; column < SIZE; column += STEP) {
            uint32_t value[4];
            load_matrices<true>(value, &stage.values[first + lane % 16][column + lane / 16 * 8]);
            multiply_add(softmax.sums[column / 8], weights, value[0], value[1]);
            multiply_add(softmax.sums[column / 8 + 1], weights, value[2], value[3]);
        }
    }
}

/* Writes `count` of a warp's rows. They go by way of `staged`, which turns fragments into 16-byte stores. */
template <int SIZE>
__device__ __forceinline__ void finish(Rows out, int first_row, int count, int first_column,
                                       const Softmax<SIZE> &softmax, StagedRow<SIZE> *staged) {
    using Mover = Transfer<SIZE, STEP, WARP>;
    int lane = threadIdx.x % WARP;
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float total = softmax.total[row];
        total += __shfl_xor_sync(ALL_LANES, total, 1);
        total += __shfl_xor_sync(ALL_LANES, total, 2);
        float share = 1 / total;
#pragma unroll
        for (int part = 0; part < SIZE / 8; part++) {
            *reinterpret_cast<uint32_t *>(&staged[row * 8 + lane / 4][part * 8 + lane % 4 * 2]) =
                pack(softmax.sums[part][2 * row] * share, softmax.sums[part][2 * row + 1] * share);
        }
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Mover::PARTS; i++) {
        if (Mover::row(i) < count) {
            __half *to = address<__half>(out, first_row + Mover::row(i), first_column + Mover::column());
            *reinterpret_cast<uint4 *>(to) = *reinterpret_cast<const uint4 *>(&staged[Mover::row(i)][Mover::column()]);
        }
    }
    __syncwarp();
}

template <int SIZE>
__global__ void __launch_bounds__(THREADS) attention_kernel(Extent extent, Rows out, Rows qkv) {
    Stage<SIZE> &stage = shared<Stage<SIZE>>();
    int warp = threadIdx.x / WARP;
    int column = blockIdx.x * SIZE;
    StagedRow<SIZE> *own_queries = stage.queries + warp * STEP; /* No other warp touches these. */
    for (int t = blockIdx.y; t < *extent.tile_count; t += gridDim.y) {
        Tile tile = extent.tiles[t];
        int first_query = tile.first_query + warp * STEP;
        int queries = tile.length - first_query; /* A warp with none still helps to stage the keys. */
        Transfer<SIZE, STEP, WARP> arriving(qkv, tile.start + first_query, queries, column);
        stage_keys(stage, qkv, tile.start, tile.length, column);
        arriving.write(own_queries);
        Softmax<SIZE> softmax;
        for (int left = tile.length; left > 0;) {
            __syncthreads(); /* The keys are there. */
            if (queries > 0) {
                attend(softmax, own_queries, stage, min(left, STAGED_KEYS));
            }
            __syncthreads(); /* Every warp is done with them. */
            left -= STAGED_KEYS;
            if (left > 0) {
                stage_keys(stage, qkv, tile.start + tile.length - left, left, column);
            }
        }
        if (queries > 0) {
            finish(out, tile.start + first_query, queries, column, softmax, own_queries);
        }
    }
}

/* ---- Plainly: fp32, and heads of any other size. A thread takes a query. ---- */

constexpr int PLAIN_COLUMNS = 32; /* Of the output, in registers. A wider head computes its scores again. */

__device__ __forceinline__ void attend_plainly(Rows out, Rows qkv, Tile tile, int query, int size, int first) {
    int head = blockIdx.x * size;
    float highest = -INFINITY;
    float total = 0;
    float sums[PLAIN_COLUMNS] = {};
    for (int key = tile.start; key < tile.start + tile.length; key++) {
        float score = 0;
        for (int column = head; column < head + size; column++) {
            score += get(qkv, query, column) * get(qkv, key, out.columns + column);
        }
        score /= sqrtf(size);
        float fade = expf(fminf(highest - score, 0));
        highest = fmaxf(highest, score);
        float weight = expf(score - highest);
        total = total * fade + weight;
#pragma unroll
        for (int i = 0; i < PLAIN_COLUMNS; i++) {
            if (first + i < size) {
                sums[i] = sums[i] * fade + weight * get(qkv, key, 2 * out.columns + head + first + i);
            }
        }
    }
    float share = 1 / total;
#pragma unroll
    for (int i = 0; i < PLAIN_COLUMNS; i++) {
        if (first + i < size) {
            set(out, query, head + first + i, sums[i] * share);
        }
    }
}

__global__ void __launch_bounds__(TILE_QUERIES) plain_attention_kernel(Extent extent, Rows out, Rows qkv, int size) {
    for (int t = blockIdx.y; t < *extent.tile_count; t += gridDim.y) {
        Tile tile = extent.tiles[t];
        int place = tile.first_query + threadIdx.x;
        if (place >= tile.length) {
            continue;
        }
        for (int first = 0; first < size; first += PLAIN_COLUMNS) {
            attend_plainly(out, qkv, tile, tile.start + place, size, first);
        }
        for (int column = out.columns; blockIdx.x == 0 && column < padded(out.columns); column++) {
            set(out, tile.start + place, column, 0);
        }
    }
}

} // namespace

void attention(const Pass &pass, ht_rows rows, Rows out, Rows qkv, int heads) {
    /* Sentences of usual length have a block each; with shorter ones, blocks take several tiles. */
    constexpr int ROWS_FOR_A_BLOCK = 24;
    constexpr int TALLEST_GRID = 65535;
    dim3 blocks(heads, std::min(divide_up(pass.bucket, ROWS_FOR_A_BLOCK), TALLEST_GRID));
    int size = out.columns / heads;
    if (out.number == Number::FP16 && qkv.number == Number::FP16 && (size == 32 || size == 64)) {
        launch(size == 32 ? attention_kernel<32> : attention_kernel<64>, blocks, THREADS, 0, pass.stream,
               pass.extent(rows), out, qkv);
    } else {
        launch(plain_attention_kernel, blocks, TILE_QUERIES, 0, pass.stream, pass.extent(rows), out, qkv, size);
    }
}

} // namespace ht
