/* This runs only while graphs are made, so descriptors are built afresh each time. */
#include "kernels/cuda/products.h"

#include "kernels/cuda/fault.h"
#include "kernels/cuda/timing.h"

#include <algorithm>

namespace ht {
namespace {

constexpr int TIMED_ALGORITHMS = 4;

using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
using Operation = Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy>;

void check(cublasStatus_t status, const char *doing) {
    if (status == CUBLAS_STATUS_ALLOC_FAILED) {
        fail_for_memory("the GPU ran out of memory while cuBLASLt was %s", doing);
    }
    if (status != CUBLAS_STATUS_SUCCESS) {
        fail("the library cuBLASLt %zu failed while %s: %s", cublasLtGetVersion(), doing,
             cublasLtGetStatusName(status));
    }
}

Layout column_major(Number number, int rows, int columns, int leading) {
    Layout layout;
    check(cublasLtMatrixLayoutCreate(layout.receive(), number == Number::FP16 ? CUDA_R_16F : CUDA_R_32F, rows, columns,
                                     leading),
          "describing a matrix");
    return layout;
}

template <class T>
void set(const Operation &operation, cublasLtMatmulDescAttributes_t attribute, T value) {
    check(cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value), "describing a product");
}

template <class T>
void prefer(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute, T value) {
    check(cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value), "starting");
}

/* Up to `wanted` algorithms, the one that cuBLASLt expects to be fastest first. There may be none. */
std::vector<cublasLtMatmulAlgo_t> suggest_algorithms(cublasLtHandle_t handle, cublasLtMatmulPreference_t preference,
                                                     const Operation &operation, const Layout &weights,
                                                     const Layout &in, const Layout &out, int wanted) {
    std::vector<cublasLtMatmulHeuristicResult_t> results(wanted);
    int found = 0;
    cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(handle, operation, weights, in, out, out, preference, wanted,
                                                           results.data(), &found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
        return {};
    }
    check(status, "choosing a kernel");
    std::vector<cublasLtMatmulAlgo_t> algorithms;
    for (int i = 0; i < found; i++) {
        if (results[i].state == CUBLAS_STATUS_SUCCESS) {
            algorithms.push_back(results[i].algo);
        }
    }
    return algorithms;
}

/* `run(algorithm)` queues the product. */
template <class Run>
std::optional<cublasLtMatmulAlgo_t> fastest(const Pass &pass, const std::vector<cublasLtMatmulAlgo_t> &algorithms,
                                            const Run &run) {
    if (algorithms.empty()) {
        return std::nullopt;
    }
    if (algorithms.size() == 1) {
        return algorithms[0];
    }
    std::vector<float> times;
    for (const cublasLtMatmulAlgo_t &algorithm : algorithms) {
        times.push_back(time_step(pass, [&](const Pass &) { run(algorithm); }));
    }
    return algorithms[std::min_element(times.begin(), times.end()) - times.begin()];
}

} // namespace

/* The workspace is what NVIDIA recommends for the architecture. */
Matmul::Matmul(const Device &device, Stream &stream, bool time_algorithms)
    : time_algorithms_(time_algorithms), workspace_bytes_((device.properties.major >= 9 ? 32U : 4U) << 20U),
      workspace_(stream.allocate(workspace_bytes_)) {
    check(cublasLtCreate(handle_.receive()), "starting");
    check(cublasLtMatmulPreferenceCreate(preference_.receive()), "starting");
    prefer(preference_, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes_);
    /* The other ways to split a sum would round its parts to fp16. */
    prefer<uint32_t>(preference_, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
}

void Matmul::multiply(const Pass &pass, const Product &product) {
    bool gelu = product.activation == HT_ACTIVATION_GELU;
    /* The epilogue's GELU is the tanh form, which is within 0.0005 of BERT's erf form. fp32 uses erf. */
    if (gelu && product.out.number == Number::FP16 && try_epilogue(pass, product, CUBLASLT_EPILOGUE_GELU_BIAS)) {
        return;
    }
    if (!try_epilogue(pass, product, product.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT)) {
        fail("the library cuBLASLt %zu has no kernel for a product of %d rows, %d inputs and %d outputs on this GPU",
             cublasLtGetVersion(), pass.bucket, product.in.columns, product.out.columns);
    }
    if (gelu) {
        apply_gelu(pass, product.rows, product.out);
    }
}

/* cuBLASLt is column-major, so it sees each matrix transposed, and computes outᵀ = (weightsᵀ)ᵀ × inᵀ. */
bool Matmul::try_epilogue(const Pass &pass, const Product &product, cublasLtEpilogue_t epilogue) {
    int inputs = padded(product.in.columns);
    int outputs = padded(product.out.columns);
    Layout weights = column_major(product.weights.number, inputs, outputs, inputs);
    Layout in = column_major(product.in.number, inputs, pass.bucket, inputs);
    Layout out = column_major(product.out.number, outputs, pass.bucket, outputs);

    Operation operation;
    check(cublasLtMatmulDescCreate(operation.receive(), CUBLAS_COMPUTE_32F, CUDA_R_32F), "describing a product");
    set<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    set<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    if (product.bias) {
        set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias);
    }

    auto run = [&](const cublasLtMatmulAlgo_t &algorithm) {
        const float one = 1;
        const float zero = 0;
        check(cublasLtMatmul(handle_, operation, &one, product.weights.data, weights, product.in.data, in, &zero,
                             product.out.data, out, product.out.data, out, &algorithm, workspace_, workspace_bytes_,
                             pass.stream),
              "multiplying");
    };
    auto [known, is_new] = algorithms_.try_emplace({pass.bucket, inputs, outputs, epilogue});
    std::optional<cublasLtMatmulAlgo_t> &algorithm = known->second;
    if (is_new) {
        int wanted = time_algorithms_ ? TIMED_ALGORITHMS : 1;
        algorithm = fastest(pass, suggest_algorithms(handle_, preference_, operation, weights, in, out, wanted), run);
    }
    if (!algorithm) {
        return false;
    }
    run(*algorithm);
    return true;
}

} // namespace ht
