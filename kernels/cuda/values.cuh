/* Reading and writing Rows as floats, whatever they hold, and the arithmetic that kernels share. */
#ifndef HT_KERNELS_CUDA_VALUES_CUH
#define HT_KERNELS_CUDA_VALUES_CUH

#include "kernels/cuda/fault.h"
#include "kernels/cuda/hardware.cuh"
#include "kernels/cuda/kernels.h"

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ht {

constexpr unsigned ALL_LANES = 0xffffffffU;

/* One thread's share of a row. */
struct Values {
    float at[LANE_COLUMNS];
};

template <class T>
__device__ __forceinline__ T *address(Rows rows, int row, int column) {
    return static_cast<T *>(rows.data) + static_cast<size_t>(row) * padded(rows.columns) + column;
}

__device__ __forceinline__ uint32_t pack(float low, float high) {
    __half2_raw pair = __floats2half2_rn(low, high);
    uint32_t bits;
    memcpy(&bits, &pair, sizeof bits);
    return bits;
}

__device__ __forceinline__ float2 unpack(uint32_t bits) {
    __half2_raw pair;
    memcpy(&pair, &bits, sizeof bits);
    return __half22float2(pair);
}

__device__ __forceinline__ Values load(const float *from) {
    float4 low = reinterpret_cast<const float4 *>(from)[0];
    float4 high = reinterpret_cast<const float4 *>(from)[1];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

/* `column` is a multiple of LANE_COLUMNS. */
__device__ __forceinline__ Values load(Rows rows, int row, int column) {
    if (rows.number == Number::FP32) {
        return load(address<float>(rows, row, column));
    }
    uint4 bits = *reinterpret_cast<const uint4 *>(address<__half>(rows, row, column));
    float2 a = unpack(bits.x), b = unpack(bits.y), c = unpack(bits.z), d = unpack(bits.w);
    return {{a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y}};
}

__device__ __forceinline__ void store(Rows rows, int row, int column, const Values &values) {
    const float *at = values.at;
    if (rows.number == Number::FP32) {
        auto *to = reinterpret_cast<float4 *>(address<float>(rows, row, column));
        to[0] = {at[0], at[1], at[2], at[3]};
        to[1] = {at[4], at[5], at[6], at[7]};
    } else {
        *reinterpret_cast<uint4 *>(address<__half>(rows, row, column)) = {pack(at[0], at[1]), pack(at[2], at[3]),
                                                                          pack(at[4], at[5]), pack(at[6], at[7])};
    }
}

__device__ __forceinline__ float get(Rows rows, int row, int column) {
    return rows.number == Number::FP32 ? *address<float>(rows, row, column)
                                       : __half2float(*address<__half>(rows, row, column));
}

__device__ __forceinline__ void set(Rows rows, int row, int column, float value) {
    if (rows.number == Number::FP32) {
        *address<float>(rows, row, column) = value;
    } else {
        *address<__half>(rows, row, column) = __float2half_rn(value);
    }
}

/* Every lane gets the same bits. */
__device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

/* A row of `a` times a row of `b`, by one warp. */
__device__ __forceinline__ float warp_dot(Rows a, int a_row, Rows b, int b_row) {
    float sum = 0;
    for (int column = threadIdx.x % WARP * LANE_COLUMNS; column < a.columns; column += WARP * LANE_COLUMNS) {
        Values left = load(a, a_row, column);
        Values right = load(b, b_row, column);
#pragma unroll
        for (int i = 0; i < LANE_COLUMNS; i++) {
            sum += left.at[i] * right.at[i];
        }
    }
    return warp_sum(sum);
}

__device__ __forceinline__ float gelu(float x) {
    return 0.5F * x * (1 + erff(x * 0.70710678F));
}

} // namespace ht

#endif
