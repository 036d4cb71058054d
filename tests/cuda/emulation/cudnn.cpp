/* The calls of cuDNN that need a GPU. Descriptors are the real library's, and so is the layout of the weights:
 * it works that out without looking at its handle. */
#include "tests/cuda/emulation/emulation.h"

#include <cudnn.h>

#include <cmath>
#include <numeric>

using namespace emulated;

struct cudnnContext {
    char for_the_real_library[4096];
    cudaStream_t stream;
};

namespace {

constexpr int MOST_SEQUENCES = 1 << 14;

void expect(cudnnStatus_t status) {
    if (status != CUDNN_STATUS_SUCCESS) {
        char detail[200] = "";
        cudnnGetLastErrorString(detail, sizeof detail);
        violation("a descriptor of cuDNN cannot be read: %s %s", cudnnGetErrorString(status), detail);
    }
}

struct Layer {
    cudnnDataType_t type;
    int32_t inputs, hidden;
    bool emulated;

    explicit Layer(cudnnRNNDescriptor_t layer) {
        cudnnRNNAlgo_t algorithm;
        cudnnRNNMode_t cell;
        cudnnRNNBiasMode_t biases;
        cudnnDirectionMode_t directions;
        cudnnRNNInputMode_t input;
        cudnnDataType_t sums;
        cudnnMathType_t math;
        int32_t projected, layers;
        cudnnDropoutDescriptor_t dropout;
        uint32_t flags;
        expect(cudnnGetRNNDescriptor_v8(layer, &algorithm, &cell, &biases, &directions, &input, &type, &sums, &math,
                                        &inputs, &hidden, &projected, &layers, &dropout, &flags));
        emulated = algorithm == CUDNN_RNN_ALGO_STANDARD && cell == CUDNN_LSTM && biases == CUDNN_RNN_DOUBLE_BIAS &&
                   directions == CUDNN_BIDIRECTIONAL && input == CUDNN_LINEAR_INPUT && sums == CUDNN_DATA_FLOAT &&
                   math == (half() ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH) && projected == hidden && layers == 1 &&
                   flags == CUDNN_RNN_PADDED_IO_DISABLED;
    }

    bool half() const {
        return type == CUDNN_DATA_HALF;
    }

    size_t bytes(size_t count) const {
        return count * (half() ? 2 : 4);
    }
};

struct Sequences {
    cudnnDataType_t type;
    cudnnRNNDataLayout_t layout;
    int longest, count, width;
    std::vector<int> lengths;

    explicit Sequences(cudnnRNNDataDescriptor_t data) : lengths(MOST_SEQUENCES) {
        double fill = 0;
        expect(cudnnGetRNNDataDescriptor(data, &type, &layout, &longest, &count, &width, MOST_SEQUENCES, lengths.data(),
                                         &fill));
        lengths.resize(count);
    }

    size_t rows() const {
        return std::accumulate(lengths.begin(), lengths.end(), size_t{0});
    }

    /* As cuDNN 9.20 answers, less its constant 16 MiB. */
    size_t workspace(const Layer &layer) const {
        return layer.bytes(layer.hidden) * (12 * rows() + 16 * static_cast<size_t>(count));
    }

    bool fit(const Layer &layer, int wanted_width) const {
        return type == layer.type && layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED && width == wanted_width;
    }
};

bool is_state(cudnnTensorDescriptor_t tensor, const Layer &layer, int sentences) {
    cudnnDataType_t type;
    int count, sizes[3], strides[3];
    return tensor && cudnnGetTensorNdDescriptor(tensor, 3, &type, &count, sizes, strides) == CUDNN_STATUS_SUCCESS &&
           type == layer.type && count == 3 && sizes[0] == 2 && sizes[1] == sentences && sizes[2] == layer.hidden &&
           strides[0] == sentences * layer.hidden && strides[1] == layer.hidden && strides[2] == 1;
}

/* One direction: the input's gates i, f, g and o, then the recurrent ones. */
struct Direction {
    void *matrices[8], *biases[8];
    bool backward;

    void run(const Layer &layer, const Sequences &sequences, const std::vector<float> &in, void *out) const {
        size_t hidden = layer.hidden;
        std::vector<float> matrix[8], bias[8];
        for (int part = 0; part < 8; part++) {
            matrix[part] = read_floats(matrices[part], hidden * (part < 4 ? layer.inputs : hidden), layer.half());
            bias[part] = read_floats(biases[part], hidden, layer.half());
        }
        std::vector<size_t> step_start(sequences.longest + 1);
        for (int step = 0; step < sequences.longest; step++) {
            step_start[step + 1] = step_start[step];
            for (int length : sequences.lengths) {
                step_start[step + 1] += length > step;
            }
        }
        for (int s = 0; s < sequences.count; s++) {
            std::vector<float> state(hidden), next(hidden), cell(hidden);
            for (int i = 0; i < sequences.lengths[s]; i++) {
                size_t row = step_start[backward ? sequences.lengths[s] - 1 - i : i] + s;
                for (size_t h = 0; h < hidden; h++) {
                    auto gate = [&](int g) {
                        return dot(&matrix[g][h * layer.inputs], &in[row * layer.inputs], layer.inputs) + bias[g][h] +
                               dot(&matrix[4 + g][h * hidden], state.data(), hidden) + bias[4 + g][h];
                    };
                    cell[h] = cell[h] / (1 + expf(-gate(1))) + tanhf(gate(2)) / (1 + expf(-gate(0)));
                    next[h] = tanhf(cell[h]) / (1 + expf(-gate(3)));
                }
                char *to = static_cast<char *>(out) + layer.bytes((2 * row + backward) * hidden);
                write_floats(to, next.data(), hidden, layer.half());
                state = read_floats(to, hidden, layer.half());
            }
        }
    }
};

Direction find_weights(cudnnHandle_t handle, cudnnRNNDescriptor_t layer, bool backward, const void *weights,
                       size_t bytes) {
    Direction direction{{}, {}, backward};
    cudnnTensorDescriptor_t shape;
    expect(cudnnCreateTensorDescriptor(&shape));
    for (int part = 0; part < 8; part++) {
        expect(cudnnGetRNNWeightParams(handle, layer, backward, bytes, weights, part, shape, &direction.matrices[part],
                                       shape, &direction.biases[part]));
    }
    expect(cudnnDestroyTensorDescriptor(shape));
    return direction;
}

} // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    *handle = new cudnnContext{};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    delete handle;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t, cudnnRNNDescriptor_t layer, cudnnForwardMode_t,
                                        cudnnRNNDataDescriptor_t in, size_t *workspace, size_t *reserve) {
    *workspace = Sequences(in).workspace(Layer(layer));
    *reserve = 0;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t descriptor, cudnnForwardMode_t mode,
                              const int32_t lengths[], cudnnRNNDataDescriptor_t in_shape, const void *in,
                              cudnnRNNDataDescriptor_t out_shape, void *out, cudnnTensorDescriptor_t h_shape,
                              const void *hx, void *hy, cudnnTensorDescriptor_t c_shape, const void *cx, void *cy,
                              size_t weight_bytes, const void *weights, size_t workspace_bytes, void *workspace, size_t,
                              void *) {
    Layer layer(descriptor);
    Sequences x(in_shape), y(out_shape);
    if (!layer.emulated || mode != CUDNN_FWD_MODE_INFERENCE || hx || hy || cx || cy || is_capturing(handle->stream)) {
        return CUDNN_STATUS_NOT_SUPPORTED;
    }
    if (!x.fit(layer, layer.inputs) || !y.fit(layer, 2 * layer.hidden) || x.lengths != y.lengths ||
        !is_state(h_shape, layer, x.count) || !is_state(c_shape, layer, x.count) ||
        workspace_bytes < x.workspace(layer)) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    if (!is_in(Space::DEVICE, in, layer.bytes(x.rows() * x.width)) ||
        !is_in(Space::DEVICE, out, layer.bytes(y.rows() * y.width)) || !is_in(Space::DEVICE, weights, weight_bytes) ||
        !is_in(Space::DEVICE, workspace, workspace_bytes) || !is_in(Space::DEVICE, lengths, x.count * sizeof(int))) {
        violation("cudnnRNNForward was given memory that is too short, or not on the device");
    }
    Direction forward = find_weights(handle, descriptor, false, weights, weight_bytes);
    Direction backward = find_weights(handle, descriptor, true, weights, weight_bytes);
    cudaError_t error = enqueue(handle->stream, [=] {
        if (!std::equal(x.lengths.begin(), x.lengths.end(), lengths)) {
            violation("cudnnRNNForward's lengths on the device are not those on the host");
        }
        std::vector<float> values = read_floats(in, x.rows() * x.width, layer.half());
        forward.run(layer, x, values, out);
        backward.run(layer, x, values, out);
    });
    return error == cudaSuccess ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
}
