#include "kernels/cuda/model.h"

#include "kernels/cuda/fault.h"

#include <cublasLt.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace ht {
namespace {

/* cuBLASLt's large tiles have 128 rows, so each product of a full batch is a whole number of waves. */
constexpr int PIECES_PER_MULTIPROCESSOR = 128;
constexpr int MAX_PIECES = 1 << 20; /* Keeps every count of rows and candidates within an int. */
constexpr int CANDIDATES_PER_PIECE = 16;
constexpr float LARGEST_FP16 = 65504;

Number choose_number(ht_numbers numbers) {
    if (numbers == HT_NUMBERS_BF16 || numbers == HT_NUMBERS_INT8) {
        fail("a GPU computes in fp16 or fp32, not in %s", numbers == HT_NUMBERS_BF16 ? "bf16" : "int8");
    }
    return numbers == HT_NUMBERS_FP32 ? Number::FP32 : Number::FP16;
}

/* Two batches are in flight, so that the copies and host work of one overlap the kernels of the other. But on compute
 * capability 10 and 11, the cuBLAS of CUDA 12.8 to 13.1 can give wrong results when two of its products run at once
 * (NVIDIA's issue 5807900). */
int count_slots(const cudaDeviceProp &gpu) {
    size_t cuda = cublasLtGetCudartVersion();
    bool affected = (gpu.major == 10 || gpu.major == 11) && cuda >= 12080 && cuda < 13020;
    return affected ? 1 : 2;
}

ht_backend_info describe(const Device &device, Number number, const ht_backend_options &options) {
    const cudaDeviceProp &gpu = device.properties;
    int wanted = options.batch_pieces ? options.batch_pieces : gpu.multiProcessorCount * PIECES_PER_MULTIPROCESSOR;
    ht_backend_info info{};
    snprintf(info.name, sizeof info.name, "GPU %d (%.80s, sm_%d%d)", device.index, gpu.name, gpu.major, gpu.minor);
    info.numbers = number == Number::FP16 ? HT_NUMBERS_FP16 : HT_NUMBERS_FP32;
    info.slots = count_slots(gpu);
    info.batch_pieces = info.target_pieces = std::max(std::min(wanted, MAX_PIECES), options.max_sentence);
    info.candidates = std::max(options.min_candidates, CANDIDATES_PER_PIECE * info.batch_pieces);
    return info;
}

/* `room` rows, of which the first `count` are `values`, if there are any, and the rest zeros. */
Rows new_rows(Stream &stream, const float *values, int count, int room, int columns, Number number) {
    Rows rows = stream.allocate_rows(room, columns, number);
    if (values) {
        const float *end = values + static_cast<size_t>(count) * columns;
        if (number == Number::FP16 && std::any_of(values, end, [](float x) { return std::fabs(x) > LARGEST_FP16; })) {
            fail("the model has a weight that is too large for fp16; use the precision fp32");
        }
        stream.upload(rows, values, count);
    }
    return rows;
}

const float *new_floats(Stream &stream, const float *values, int count) {
    return static_cast<const float *>(new_rows(stream, values, 1, 1, count, Number::FP32).data);
}

} // namespace

Model::Model(const ht_backend_options &options)
    : device(options.device), number(choose_number(options.numbers)), info(describe(device, number, options)),
      longest_sentence(options.max_sentence), time_algorithms(options.time_algorithms) {
}

ht_matrix *Model::add_matrix(const float *weights, const float *bias, int outputs, int inputs, bool precise) {
    ht_matrix matrix{new_rows(stream, weights, outputs, padded(outputs), inputs, precise ? Number::FP32 : number),
                     new_floats(stream, bias, outputs), nullptr, precise};
    if (!precise) {
        matrix.epilogue_bias = new_rows(stream, bias, 1, 1, outputs, number).data;
        widest_product = std::max(widest_product, outputs);
    }
    return &matrices.emplace_back(matrix);
}

ht_table *Model::add_table(const float *values, int rows, int columns) {
    return &tables.emplace_back(ht_table{new_rows(stream, values, rows, rows, columns, number)});
}

ht_vector *Model::add_vector(const float *values, int count) {
    return &vectors.emplace_back(ht_vector{new_floats(stream, values, count)});
}

ht_lstm *Model::add_lstm(const ht_lstm_direction directions[2], int inputs, int hidden) {
    return &lstms.emplace_back(stream, directions, inputs, hidden, number);
}

} // namespace ht
