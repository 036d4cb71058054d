#include "kernels/cuda/lstm.h"

#include "kernels/cuda/fault.h"

#include <algorithm>

namespace ht {
namespace {

constexpr int GATES = 4;

void check(cudnnStatus_t status, const char *doing) {
    if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
        status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED) {
        fail_for_memory("the GPU ran out of memory while cuDNN was %s", doing);
    }
    if (status != CUDNN_STATUS_SUCCESS) {
        char detail[200] = "";
        cudnnGetLastErrorString(detail, sizeof detail);
        std::replace(std::begin(detail), std::end(detail), '\n', ' ');
        fail("the library cuDNN %zu failed while %s: %s %s", cudnnGetVersion(), doing, cudnnGetErrorString(status),
             detail);
    }
}

cudnnDataType_t data_type(const Lstm &lstm) {
    return lstm.number == Number::FP16 ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
}

CudnnHandle new_handle(cudaStream_t stream) {
    CudnnHandle handle;
    check(cudnnCreate(handle.receive()), "starting");
    check(cudnnSetStream(handle, stream), "starting");
    return handle;
}

TensorDescriptor new_tensor() {
    TensorDescriptor tensor;
    check(cudnnCreateTensorDescriptor(tensor.receive()), "describing a tensor");
    return tensor;
}

RnnDescriptor describe(const Lstm &lstm) {
    /* By default cuDNN would round fp32 to TF32. */
    cudnnMathType_t math = lstm.number == Number::FP16 ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH;
    RnnDescriptor layer;
    check(cudnnCreateRNNDescriptor(layer.receive()), "describing the LSTM");
    check(cudnnSetRNNDescriptor_v8(layer, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS,
                                   CUDNN_BIDIRECTIONAL, CUDNN_LINEAR_INPUT, data_type(lstm), CUDNN_DATA_FLOAT, math,
                                   lstm.inputs, lstm.hidden, lstm.hidden, 1, nullptr, CUDNN_RNN_PADDED_IO_DISABLED),
          "describing the LSTM");
    return layer;
}

} // namespace

Lstm::Lstm(Stream &stream, const ht_lstm_direction directions[2], int given_inputs, int given_hidden, Number numbers)
    : inputs(padded(given_inputs)), hidden(padded(given_hidden)), number(numbers), weight_bytes(0) {
    CudnnHandle handle = new_handle(stream);
    RnnDescriptor layer = describe(*this);
    check(cudnnGetRNNWeightSpaceSize(handle, layer, &weight_bytes), "sizing the LSTM");
    weights = stream.allocate(weight_bytes);
    TensorDescriptor matrix_shape = new_tensor();
    TensorDescriptor bias_shape = new_tensor();
    for (int direction = 0; direction < 2; direction++) {
        const ht_lstm_direction &given = directions[direction];
        /* cuDNN numbers the input's gates 0 to 3 and the recurrent ones 4 to 7. The latter's biases stay 0. */
        for (int part = 0; part < 2 * GATES; part++) {
            void *matrix = nullptr;
            void *bias = nullptr;
            check(cudnnGetRNNWeightParams(handle, layer, direction, weight_bytes, weights, part, matrix_shape, &matrix,
                                          bias_shape, &bias),
                  "placing the LSTM's weights");
            size_t first_row = static_cast<size_t>(part % GATES) * given_hidden;
            if (part < GATES) {
                stream.upload({matrix, given_inputs, number}, given.input + first_row * given_inputs, given_hidden);
                stream.upload({bias, given_hidden, number}, given.bias + first_row, 1);
            } else {
                stream.upload({matrix, given_hidden, number}, given.recurrent + first_row * given_hidden, given_hidden);
            }
        }
    }
}

LstmRunner::LstmRunner(const Lstm &lstm, Stream &stream, int max_pieces, int longest)
    : in(stream.allocate_rows(max_pieces, lstm.inputs, lstm.number)),
      out(stream.allocate_rows(max_pieces, 2 * lstm.hidden, lstm.number)), lstm_(lstm), stream_(stream),
      handle_(new_handle(stream)), layer_(describe(lstm)), state_shape_(new_tensor()) {
    check(cudnnCreateRNNDataDescriptor(in_shape_.receive()), "describing a batch");
    check(cudnnCreateRNNDataDescriptor(out_shape_.receive()), "describing a batch");
    /* The workspace grows with words and with sentences. No batch has more of either than this one. */
    std::vector<int> lengths(max_sentences(max_pieces), 3);
    lengths[0] = std::max(longest, 3);
    prepare(lengths.data(), static_cast<int>(lengths.size()));
}

void LstmRunner::prepare(const int *lengths, int sentences) {
    constexpr cudnnRNNDataLayout_t PACKED = CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED;
    cudnnDataType_t type = data_type(lstm_);
    check(cudnnSetRNNDataDescriptor(in_shape_, type, PACKED, lengths[0], sentences, in.columns, lengths, nullptr),
          "describing a batch");
    check(cudnnSetRNNDataDescriptor(out_shape_, type, PACKED, lengths[0], sentences, out.columns, lengths, nullptr),
          "describing a batch");
    const int sizes[] = {2, sentences, lstm_.hidden};
    const int strides[] = {sentences * lstm_.hidden, lstm_.hidden, 1};
    check(cudnnSetTensorNdDescriptor(state_shape_, type, 3, sizes, strides), "describing a batch");

    size_t needed = 0;
    size_t for_training = 0;
    check(cudnnGetRNNTempSpaceSizes(handle_, layer_, CUDNN_FWD_MODE_INFERENCE, in_shape_, &needed, &for_training),
          "sizing its workspace");
    if (needed > workspace_bytes_) {
        /* The constructor's size should be enough. If a cuDNN needs more, doubling keeps this rare. */
        size_t bytes = std::max(needed, 2 * workspace_bytes_);
        workspace_ = stream_.allocate(bytes);
        workspace_bytes_ = bytes;
    }
}

void LstmRunner::run(const Batch &on_host, const Batch &on_device) {
    prepare(on_host.lstm_lengths, *on_host.sentences);
    /* Null states start at zero and are not kept. */
    check(cudnnRNNForward(handle_, layer_, CUDNN_FWD_MODE_INFERENCE, on_device.lstm_lengths, in_shape_, in.data,
                          out_shape_, out.data, state_shape_, nullptr, nullptr, state_shape_, nullptr, nullptr,
                          lstm_.weight_bytes, lstm_.weights, workspace_bytes_, workspace_, 0, nullptr),
          "running the LSTM");
}

} // namespace ht
