/* Matrix products through cuBLASLt. */
#ifndef HT_KERNELS_CUDA_PRODUCTS_H
#define HT_KERNELS_CUDA_PRODUCTS_H

#include "kernels/cuda/device.h"
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/stream.h"

#include <cublasLt.h>

#include <array>
#include <map>
#include <optional>

namespace ht {

/* out = activation(in × weightsᵀ + bias), with sums in fp32. Everything is in one kind of number. */
struct Product {
    ht_rows rows;
    Rows out, in;
    Rows weights;     /* (padded(out.columns), in.columns) */
    const void *bias; /* May be NULL if there is no activation. */
    ht_activation activation;
};

/* One for each slot, since products that run at once cannot share a workspace. */
class Matmul {
  public:
    /* With `time_algorithms`, cuBLASLt's first few algorithms for each product are timed, and the fastest is taken. */
    Matmul(const Device &device, Stream &stream, bool time_algorithms);

    /* Covers every row of the bucket. Rows past the batch's end hold old values, which no other row depends on. */
    void multiply(const Pass &pass, const Product &product);

  private:
    bool try_epilogue(const Pass &pass, const Product &product, cublasLtEpilogue_t epilogue);

    Owned<cublasLtHandle_t, cublasLtDestroy> handle_;
    Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference_;
    bool time_algorithms_;
    uint64_t workspace_bytes_;
    void *workspace_;
    /* By rows, inputs, outputs and epilogue. Chosen in the warm-up: some versions cannot choose during a capture. */
    std::map<std::array<int, 4>, std::optional<cublasLtMatmulAlgo_t>> algorithms_;
};

} // namespace ht

#endif
