/*
 * A bidirectional LSTM through cuDNN, in its packed layout: the one that PyTorch uses for sentences of mixed length,
 * and the only one whose memory does not grow with sentences × the longest. Inputs and hidden units are padded with
 * zero weights to what tensor cores take; such a unit stays at 0.
 */
#ifndef HT_KERNELS_CUDA_LSTM_H
#define HT_KERNELS_CUDA_LSTM_H

#include "kernels/cuda/stream.h"

#include <cudnn.h>

namespace ht {

using CudnnHandle = Owned<cudnnHandle_t, cudnnDestroy>;
using RnnDescriptor = Owned<cudnnRNNDescriptor_t, cudnnDestroyRNNDescriptor>;
using TensorDescriptor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

struct Lstm {
    int inputs, hidden; /* Padded. */
    Number number;
    size_t weight_bytes;
    void *weights;

    Lstm(Stream &stream, const ht_lstm_direction directions[2], int given_inputs, int given_hidden, Number numbers);
};

/* One layer on one slot. cuDNN's handles and descriptors are not for several threads, so it has its own. */
class LstmRunner {
  public:
    LstmRunner(const Lstm &lstm, Stream &stream, int max_pieces, int longest);

    /* In cuDNN's order. */
    const Rows in, out;

    /* It needs the lengths on the host, so it cannot be part of a graph. */
    void run(const Batch &on_host, const Batch &on_device);

  private:
    void prepare(const int *lengths, int sentences);

    const Lstm &lstm_;
    Stream &stream_;
    CudnnHandle handle_;
    RnnDescriptor layer_;
    Owned<cudnnRNNDataDescriptor_t, cudnnDestroyRNNDataDescriptor> in_shape_, out_shape_;
    TensorDescriptor state_shape_;
    size_t workspace_bytes_ = 0;
    void *workspace_ = nullptr;
};

} // namespace ht

#endif
