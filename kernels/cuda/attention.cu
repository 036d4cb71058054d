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
    float maximum[2] = {-INFINITY, -INFINITY};
    float total[2] = {};
    float sums[SIZE / 8][4] = {};
};

/* ROWS rows of one head on their way from global to shared memory, among COPY_THREADS threads. Reading and writing are
 * separate, so that a thread has all its loads in flight before it waits for one. */
template <int SIZE, int ROWS, int COPY_THREADS>
struct TileCopy {
    static constexpr int ROW_PARTS = SIZE / LANE_COLUMNS;
    static constexpr int PARTS = ROWS * ROW_PARTS / COPY_THREADS;
    uint4 parts[PARTS];

    __device__ __forceinline__ static int row(int part) {
        return (part * COPY_THREADS + threadIdx.x % COPY_THREADS) / ROW_PARTS;
    }

    __device__ __forceinline__ static int column() {
        return threadIdx.x % ROW_PARTS * LANE_COLUMNS;
    }

    /* Rows from `count` on are zeros: even at a weight of 0, a neighbour's NaN would spread. */
    __device__ __forceinline__ TileCopy(Rows from, int first_row, int count, int first_column) {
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
    TileCopy<SIZE, STAGED_KEYS, THREADS> keys(qkv, first_row, count, width + column);
    TileCopy<SIZE, STAGED_KEYS, THREADS> values(qkv, first_row, count, 2 * width + column);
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

/* Turns scores into weights, held as multiply_add's `a`, and scales what came before to the new maximum score. */
template <int SIZE>
__device__ __forceinline__ void update_softmax(uint32_t (&weights)[4], const float (&scores)[2][4],
                                               Softmax<SIZE> &softmax) {
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float maximum =
            fmaxf(fmaxf(scores[0][2 * row], scores[0][2 * row + 1]), fmaxf(scores[1][2 * row], scores[1][2 * row + 1]));
        maximum = fmaxf(maximum, __shfl_xor_sync(ALL_LANES, maximum, 1));
        maximum = fmaxf(maximum, __shfl_xor_sync(ALL_LANES, maximum, 2));
        maximum = fmaxf(maximum, softmax.maximum[row]);
        float rescale = exp2f(softmax.maximum[row] - maximum);
        softmax.maximum[row] = maximum;
        softmax.total[row] *= rescale;
#pragma unroll
        for (int side = 0; side < 2; side++) {
            float left = exp2f(scores[side][2 * row] - maximum);
            float right = exp2f(scores[side][2 * row + 1] - maximum);
            softmax.total[row] += left + right;
            weights[2 * side + row] = pack(left, right);
        }
#pragma unroll
        for (auto &sums : softmax.sums) {
            sums[2 * row] *= rescale;
            sums[2 * row + 1] *= rescale;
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
        update_softmax(weights, scores, softmax);
#pragma unroll
        for (int column = 0; column < SIZE; column += STEP) {
            uint32_t value[4];
            load_matrices<true>(value, &stage.values[first + lane % 16][column + lane / 16 * 8]);
            multiply_add(softmax.sums[column / 8], weights, value[0], value[1]);
            multiply_add(softmax.sums[column / 8 + 1], weights, value[2], value[3]);
        }
    }
}

/* Writes `count` of a warp's rows. They pass through `staged`, which turns fragments into 16-byte stores. */
template <int SIZE>
__device__ __forceinline__ void finish(Rows out, int first_row, int count, int first_column,
                                       const Softmax<SIZE> &softmax, StagedRow<SIZE> *staged) {
    using Copy = TileCopy<SIZE, STEP, WARP>;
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
    for (int i = 0; i < Copy::PARTS; i++) {
        if (Copy::row(i) < count) {
            __half *to = address<__half>(out, first_row + Copy::row(i), first_column + Copy::column());
            *reinterpret_cast<uint4 *>(to) = *reinterpret_cast<const uint4 *>(&staged[Copy::row(i)][Copy::column()]);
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
        TileCopy<SIZE, STEP, WARP> query_copy(qkv, tile.start + first_query, queries, column);
        stage_keys(stage, qkv, tile.start, tile.length, column);
        query_copy.write(own_queries);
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

/* ---- Without tensor cores: fp32, and heads of any other size. A thread takes a query. ---- */

constexpr int GENERIC_COLUMNS = 32; /* Of the output, in registers. A wider head computes its scores again. */

__device__ __forceinline__ void attend_generic(Rows out, Rows qkv, Tile tile, int query, int size, int first) {
    int head = blockIdx.x * size;
    float maximum = -INFINITY;
    float total = 0;
    float sums[GENERIC_COLUMNS] = {};
    for (int key = tile.start; key < tile.start + tile.length; key++) {
        float score = 0;
        for (int column = head; column < head + size; column++) {
            score += get(qkv, query, column) * get(qkv, key, out.columns + column);
        }
        score /= sqrtf(size);
        float rescale = expf(fminf(maximum - score, 0));
        maximum = fmaxf(maximum, score);
        float weight = expf(score - maximum);
        total = total * rescale + weight;
#pragma unroll
        for (int i = 0; i < GENERIC_COLUMNS; i++) {
            if (first + i < size) {
                sums[i] = sums[i] * rescale + weight * get(qkv, key, 2 * out.columns + head + first + i);
            }
        }
    }
    float share = 1 / total;
#pragma unroll
    for (int i = 0; i < GENERIC_COLUMNS; i++) {
        if (first + i < size) {
            set(out, query, head + first + i, sums[i] * share);
        }
    }
}

__global__ void __launch_bounds__(TILE_QUERIES) generic_attention_kernel(Extent extent, Rows out, Rows qkv, int size) {
    for (int t = blockIdx.y; t < *extent.tile_count; t += gridDim.y) {
        Tile tile = extent.tiles[t];
        int place = tile.first_query + threadIdx.x;
        if (place >= tile.length) {
            continue;
        }
        for (int first = 0; first < size; first += GENERIC_COLUMNS) {
            attend_generic(out, qkv, tile, tile.start + place, size, first);
        }
        for (int column = out.columns; blockIdx.x == 0 && column < padded(out.columns); column++) {
            set(out, tile.start + place, column, 0);
        }
    }
}

} // namespace

void attention(const Pass &pass, ht_rows rows, Rows out, Rows qkv, int heads) {
    /* Sentences of usual length have a block each; with shorter ones, blocks take several tiles. */
    constexpr int ROWS_PER_BLOCK = 24;
    constexpr int MAX_GRID_Y = 65535;
    dim3 blocks(heads, std::min(divide_up(pass.bucket, ROWS_PER_BLOCK), MAX_GRID_Y));
    int size = out.columns / heads;
    if (out.number == Number::FP16 && qkv.number == Number::FP16 && (size == 32 || size == 64)) {
        launch(size == 32 ? attention_kernel<32> : attention_kernel<64>, blocks, THREADS, 0, pass.stream,
               pass.extent(rows), out, qkv);
    } else {
        launch(generic_attention_kernel, blocks, TILE_QUERIES, 0, pass.stream, pass.extent(rows), out, qkv, size);
    }
}

} // namespace ht
