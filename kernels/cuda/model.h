/* The weights and buffers that kernels/backend.h leaves opaque. */
#ifndef HT_KERNELS_CUDA_MODEL_H
#define HT_KERNELS_CUDA_MODEL_H

#include "kernels/cuda/device.h"
#include "kernels/cuda/lstm.h"

#include <list>

struct ht_buffer {
    ht::Rows values;
    ht_rows rows;
};

struct ht_matrix {
    ht::Rows weights;          /* Padded with rows of zeros too, so that a product fills its output's padding. */
    const float *bias;         /* For our kernels. */
    const void *epilogue_bias; /* For cuBLASLt, which wants it in the output's numbers. */
    bool precise;
};

struct ht_table {
    ht::Rows values;
};

struct ht_vector {
    const float *values;
};

struct ht_lstm : ht::Lstm {
    using Lstm::Lstm;
};

namespace ht {

/* A device and the weights on it. Slots only read it. */
struct Model {
    Device device;
    Number number;
    ht_backend_info info;
    int longest_sentence;
    bool time_algorithms;
    int widest_product = 0;
    Stream stream;
    /* Lists, since the engine holds their addresses. */
    std::list<ht_matrix> matrices;
    std::list<ht_table> tables;
    std::list<ht_vector> vectors;
    std::list<ht_lstm> lstms;

    explicit Model(const ht_backend_options &options);

    ht_matrix *add_matrix(const float *weights, const float *bias, int outputs, int inputs, bool precise);
    ht_table *add_table(const float *values, int rows, int columns);
    ht_vector *add_vector(const float *values, int count);
    ht_lstm *add_lstm(const ht_lstm_direction directions[2], int inputs, int hidden);
};

} // namespace ht

#endif
