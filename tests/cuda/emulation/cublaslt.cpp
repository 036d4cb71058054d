/* The calls of cuBLASLt that need a GPU. Descriptors are the real library's, and are read back through it. */
#include "tests/cuda/emulation/emulation.h"

#include <cublasLt.h>

#include <climits>
#include <cmath>
#include <cstring>

using namespace emulated;

struct cublasLtContext {};

namespace {

/* The algorithms that the heuristic offers, in its order. They compute the same, in different times. */
constexpr float ALGORITHM_MILLISECONDS[] = {3, 4, 1, 2, 5};
constexpr int ALGORITHMS = std::size(ALGORITHM_MILLISECONDS);
constexpr uint64_t FASTEST_ALGORITHM = 2;

template <class T, class Get, class Descriptor, class Name>
T attribute(Get get, Descriptor descriptor, Name name) {
    T value{};
    size_t written = 0;
    if (get(descriptor, name, &value, sizeof value, &written) != CUBLAS_STATUS_SUCCESS) {
        violation("cuBLASLt has no attribute %d of %zu bytes", name, sizeof value);
    }
    return value;
}

struct Matrix {
    uint32_t type;
    int32_t order;
    uint64_t rows, columns, leading;

    explicit Matrix(cublasLtMatrixLayout_t layout)
        : type(attribute<uint32_t>(cublasLtMatrixLayoutGetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_TYPE)),
          order(attribute<int32_t>(cublasLtMatrixLayoutGetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_ORDER)),
          rows(attribute<uint64_t>(cublasLtMatrixLayoutGetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_ROWS)),
          columns(attribute<uint64_t>(cublasLtMatrixLayoutGetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_COLS)),
          leading(attribute<int64_t>(cublasLtMatrixLayoutGetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_LD)) {
    }

    bool half() const {
        return type == CUDA_R_16F;
    }

    size_t bytes(size_t count) const {
        return count * (half() ? 2 : 4);
    }

    size_t count() const {
        return (columns - 1) * leading + rows;
    }
};

/* D = epilogue(Aᵀ B), the one form that tensor cores take at full speed on every architecture. */
struct Problem {
    Matrix a, b, d;
    uint32_t epilogue;
    const void *bias;
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;

    Problem(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a_layout, cublasLtMatrixLayout_t b_layout,
            cublasLtMatrixLayout_t c_layout, cublasLtMatrixLayout_t d_layout)
        : a(a_layout), b(b_layout), d(d_layout),
          epilogue(attribute<uint32_t>(cublasLtMatmulDescGetAttribute, operation, CUBLASLT_MATMUL_DESC_EPILOGUE)),
          bias(attribute<void *>(cublasLtMatmulDescGetAttribute, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER)) {
        auto is = [&](cublasLtMatmulDescAttributes_t name, int32_t value) {
            return attribute<int32_t>(cublasLtMatmulDescGetAttribute, operation, name) == value;
        };
        bool supported = is(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32F) &&
                         is(CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUDA_R_32F) &&
                         is(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T) && is(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N) &&
                         (epilogue == CUBLASLT_EPILOGUE_DEFAULT || epilogue == CUBLASLT_EPILOGUE_BIAS ||
                          (epilogue == CUBLASLT_EPILOGUE_GELU_BIAS && !setting("HT_EMULATED_NO_GELU", 0)));
        bool valid = a.rows == b.rows && a.columns == d.rows && b.columns == d.columns && c_layout == d_layout &&
                     (epilogue == CUBLASLT_EPILOGUE_DEFAULT || bias);
        for (const Matrix &matrix : {a, b, d}) {
            supported &= matrix.type == d.type && (matrix.half() || matrix.type == CUDA_R_32F) &&
                         matrix.order == CUBLASLT_ORDER_COL && matrix.bytes(matrix.leading) % 16 == 0;
            valid &= matrix.rows > 0 && matrix.columns > 0 && matrix.leading >= matrix.rows;
        }
        if (!valid) {
            status = CUBLAS_STATUS_INVALID_VALUE;
        } else if (!supported) {
            status = CUBLAS_STATUS_NOT_SUPPORTED;
        }
    }

    /* An algorithm holds only for the problem that it was chosen for. */
    cublasLtMatmulAlgo_t algorithm(uint64_t number, size_t workspace) const {
        return {{number, a.rows, a.columns, b.columns, d.type, epilogue, workspace}};
    }

    void solve(const void *a_data, const void *b_data, void *d_data, float alpha) const {
        std::vector<float> left = read_floats(a_data, a.count(), a.half());
        std::vector<float> right = read_floats(b_data, b.count(), b.half());
        std::vector<float> shift =
            epilogue & CUBLASLT_EPILOGUE_BIAS ? read_floats(bias, d.rows, d.half()) : std::vector<float>(d.rows);
        std::vector<float> sums(d.rows);
        for (size_t n = 0; n < d.columns; n++) {
            const float *column = &right[n * b.leading];
            char *to = static_cast<char *>(d_data) + d.bytes(n * d.leading);
            if (n > 0 && memcmp(column, column - b.leading, b.rows * sizeof(float)) == 0) { /* Most, in a warm-up. */
                memcpy(to, to - d.bytes(d.leading), d.bytes(d.rows));
                continue;
            }
            for (size_t m = 0; m < d.rows; m++) {
                float x = alpha * dot(&left[m * a.leading], column, a.rows) + shift[m];
                bool gelu = epilogue & CUBLASLT_EPILOGUE_GELU;
                sums[m] = gelu ? 0.5F * x * (1 + tanhf(0.79788456F * (x + 0.044715F * x * x * x))) : x;
            }
            write_floats(to, sums.data(), d.rows, d.half());
        }
    }
};

/* The heuristic assumes this alignment unless it is told another. */
void expect_on_device(const char *name, const void *memory, size_t bytes) {
    if (!is_in(Space::DEVICE, memory, bytes) || reinterpret_cast<uintptr_t>(memory) % 256 != 0) {
        violation("cublasLtMatmul's %s is not %zu bytes of device memory, aligned to 256", name, bytes);
    }
}

/* What the planted faults multiply a product by. */
float planted_factor(uint64_t rows, uint64_t algorithm) {
    if (rows >= static_cast<uint64_t>(setting("HT_EMULATED_NAN", LONG_MAX))) {
        return NAN;
    }
    if (rows >= static_cast<uint64_t>(setting("HT_EMULATED_WRONG", LONG_MAX))) {
        return 0.8F;
    }
    if (algorithm == FASTEST_ALGORITHM && setting("HT_EMULATED_WRONG_FASTEST", 0)) {
        return 0.8F;
    }
    return 1;
}

} // namespace

size_t cublasLtGetCudartVersion() {
    return setting("HT_EMULATED_CUBLAS", CUDART_VERSION);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    *handle = new cublasLtContext;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[], int *found) {
    *found = 0;
    if (!handle || wanted < 1) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (thread_captures) { /* As CUDA 13.3 has been reported to. */
        return CUBLAS_STATUS_INTERNAL_ERROR;
    }
    auto get = cublasLtMatmulPreferenceGetAttribute;
    if (attribute<uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK) &
        ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) {
        violation("cuBLASLt is allowed to keep partial sums in the output's type");
    }
    Problem problem(operation, a, b, c, d);
    if (problem.status == CUBLAS_STATUS_SUCCESS) {
        auto workspace = attribute<uint64_t>(get, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
        *found = std::min(wanted, ALGORITHMS);
        for (int i = 0; i < *found; i++) {
            results[i] = {problem.algorithm(i, workspace), workspace, CUBLAS_STATUS_SUCCESS, 1, {}};
        }
    }
    return problem.status;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void *alpha,
                              const void *a_data, cublasLtMatrixLayout_t a, const void *b_data,
                              cublasLtMatrixLayout_t b, const void *beta, const void *c_data, cublasLtMatrixLayout_t c,
                              void *d_data, cublasLtMatrixLayout_t d, const cublasLtMatmulAlgo_t *algorithm,
                              void *workspace, size_t workspace_bytes, cudaStream_t stream) {
    Problem problem(operation, a, b, c, d);
    if (problem.status != CUBLAS_STATUS_SUCCESS) {
        return problem.status;
    }
    if (!handle || !algorithm || algorithm->data[0] >= ALGORITHMS) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    uint64_t number = algorithm->data[0];
    cublasLtMatmulAlgo_t fitting = problem.algorithm(number, workspace_bytes);
    if (memcmp(algorithm, &fitting, sizeof fitting) != 0 || c_data != d_data || d_data == b_data ||
        *static_cast<const float *>(beta) != 0) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    expect_on_device("A", a_data, problem.a.bytes(problem.a.count()));
    expect_on_device("B", b_data, problem.b.bytes(problem.b.count()));
    expect_on_device("D", d_data, problem.d.bytes(problem.d.count()));
    expect_on_device("workspace", workspace, workspace_bytes);
    if (problem.epilogue & CUBLASLT_EPILOGUE_BIAS) {
        expect_on_device("bias", problem.bias, problem.d.bytes(problem.d.rows));
    }
    float scale = *static_cast<const float *>(alpha) * planted_factor(problem.d.columns, number);
    Work multiply = [=] {
        problem.solve(a_data, b_data, d_data, scale);
        advance_clock(ALGORITHM_MILLISECONDS[number]);
    };
    if (enqueue(stream, multiply) != cudaSuccess) {
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
    return CUBLAS_STATUS_SUCCESS;
}
