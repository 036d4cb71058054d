/* Included before each .cu file, so that a C++ compiler takes it: CUDA's built-ins, and what hardware.cuh has. */
#ifndef HT_TESTS_CUDA_EMULATION_DEVICE_H
#define HT_TESTS_CUDA_EMULATION_DEVICE_H

#include "kernels/cuda/fault.h"
#include "tests/cuda/emulation/emulation.h"

/* check_pointers would take stale bytes in padding for an address. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
#include "kernels/cuda/arguments.h"
#pragma GCC diagnostic pop

#include <algorithm>
#include <cmath>
#include <cstring>

#undef __launch_bounds__
#define __launch_bounds__(...)
#define threadIdx (emulated::place.thread)
#define blockIdx (emulated::place.block)
#define blockDim (emulated::place.threads)
#define gridDim (emulated::place.blocks)

namespace ht {

using std::isfinite;
using std::min;

inline float rsqrtf(float x) {
    return 1 / sqrtf(x);
}

template <class T>
T __ldg(const T *address) {
    return *address;
}

inline unsigned long long atomicAdd(unsigned long long *address, unsigned long long value) {
    return (*address += value) - value;
}

inline void atomicOr(unsigned long long *address, unsigned long long value) {
    *address |= value;
}

inline void __syncthreads() {
    emulated::block_barrier();
}

inline void __syncwarp(int line = __builtin_LINE()) {
    emulated::exchange_in_warp({}, line);
}

inline float __shfl_xor_sync(unsigned lanes, float value, int distance, int line = __builtin_LINE()) {
    if (lanes != 0xffffffffU) {
        emulated::violation("only whole warps are emulated");
    }
    return emulated::exchange_in_warp({value}, line)[threadIdx.x % WARP ^ distance].value;
}

template <class T>
T &shared() {
    static_assert(sizeof(T) <= 48 << 10, "static shared memory ends at 48 KiB");
    return *static_cast<T *>(emulated::shared_memory(sizeof(T)));
}

inline float *shared_floats() {
    return static_cast<float *>(emulated::shared_memory(0));
}

void load_matrices(uint32_t (&parts)[4], const __half *row, bool transpose, int line);
void multiply_add(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1, int line = __builtin_LINE());

template <bool TRANSPOSE>
void load_matrices(uint32_t (&parts)[4], const __half *row, int line = __builtin_LINE()) {
    load_matrices(parts, row, TRANSPOSE, line);
}

/* Any eight bytes of an argument that look like an address must be one in device memory. */
void check_pointers(const void *argument, size_t bytes);
cudaError_t launch_grid(dim3 blocks, int threads, size_t shared_bytes, cudaStream_t stream, emulated::Work kernel);

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 blocks, int threads, size_t shared_bytes, cudaStream_t stream,
            std::common_type_t<Parameters>... arguments) {
    (check_pointers(&arguments, sizeof arguments), ...);
    check(launch_grid(blocks, threads, shared_bytes, stream, [=] { kernel(arguments...); }), "launching a kernel");
}

} // namespace ht

#endif
