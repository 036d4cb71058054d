/* All that only nvcc can compile: launches, shared memory and tensor cores. The tests' emulation has its own. */
#ifndef HT_KERNELS_CUDA_HARDWARE_CUH
#define HT_KERNELS_CUDA_HARDWARE_CUH
#ifdef __CUDACC__

#include "kernels/cuda/fault.h"

#include <cuda_fp16.h>

#include <type_traits>

namespace ht {

/* Not <<< >>>, whose only report is cudaGetLastError, which may hold an earlier call's error. */
template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 blocks, int threads, size_t shared_bytes, cudaStream_t stream,
            std::common_type_t<Parameters>... arguments) {
    void *addresses[] = {&arguments...};
    check(cudaLaunchKernel(reinterpret_cast<const void *>(kernel), blocks, threads, addresses, shared_bytes, stream),
          "launching a kernel");
}

/* The block's one T. */
template <class T>
__device__ __forceinline__ T &shared() {
    __shared__ T memory;
    return memory;
}

/* The bytes that the launch asked for. */
__device__ __forceinline__ float *shared_floats() {
    extern __shared__ float floats[];
    return floats;
}

/* Four 8 × 8 matrices from shared memory. Lane 8m + r gives the address of row r of matrix m.
 * Lane 4r + c gets, in parts[m], columns 2c and 2c + 1 of row r of matrix m, or of its transpose. */
template <bool TRANSPOSE>
__device__ __forceinline__ void load_matrices(uint32_t (&parts)[4], const __half *row) {
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(row));
    if constexpr (TRANSPOSE) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
                     : "r"(address)
                     : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
                     : "r"(address)
                     : "memory");
    }
}

/* sums (16 × 8) += a (16 × 16) × bᵀ (b is 8 × 16), over a warp. Each part is an 8 × 8 matrix, held as above:
 * a is top left, bottom left, top right, bottom right; b is left, right; sums is two of the top, two of the bottom. */
__device__ __forceinline__ void multiply_add(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int side = 0; side < 2; side++) {
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                     : "r"(a[2 * side]), "r"(a[2 * side + 1]), "r"(side ? b1 : b0));
    }
#endif
}

} // namespace ht

#endif
#endif
