#include "kernels/cuda/stream.h"

#include "kernels/cuda/fault.h"

#include <cuda_fp16.h>

#include <cstring>

namespace ht {
namespace {

/* Graphs and the libraries' kernels are loaded after the last buffer is made, when the batch can no longer shrink. */
constexpr size_t HEADROOM = size_t{256} << 20U;

template <class T>
void upload_as(const Stream &stream, Rows rows, const float *values, size_t count) {
    size_t stride = padded(rows.columns);
    std::vector<T> staged(count * stride, T(0.0F));
    for (size_t row = 0; row < count; row++) {
        for (int column = 0; column < rows.columns; column++) {
            staged[row * stride + column] = T(values[row * rows.columns + column]);
        }
    }
    /* Not cudaMemcpy: it may return before the bytes arrive, and our streams do not wait for the default one. */
    check(cudaMemcpyAsync(rows.data, staged.data(), staged.size() * sizeof(T), cudaMemcpyHostToDevice, stream),
          "copying to it");
    stream.wait("copying to it");
}

template <class T>
void download_as(const Stream &stream, float *values, Rows rows, size_t count) {
    size_t stride = padded(rows.columns);
    std::vector<T> staged(count * stride);
    check(cudaMemcpyAsync(staged.data(), rows.data, staged.size() * sizeof(T), cudaMemcpyDeviceToHost, stream),
          "copying from it");
    stream.wait("copying from it");
    for (size_t row = 0; row < count; row++) {
        for (int column = 0; column < rows.columns; column++) {
            values[row * rows.columns + column] = float(staged[row * stride + column]);
        }
    }
}

} // namespace

Stream::Stream() {
    check(cudaStreamCreateWithFlags(stream_.receive(), cudaStreamNonBlocking), "creating a stream");
}

Stream::~Stream() {
    (void)cudaStreamSynchronize(stream_);
}

void *Stream::allocate(size_t bytes) {
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "measuring its memory");
    if (bytes + HEADROOM > free) {
        fail_for_memory("the GPU is out of memory: %zu of its %zu MiB are free, and %zu more are needed", free >> 20U,
                        total >> 20U, ((bytes + HEADROOM - free) >> 20U) + 1);
    }
    auto &memory = device_memory_.emplace_back();
    check(cudaMalloc(memory.receive(), bytes), "allocating");
    check(cudaMemsetAsync(memory, 0, bytes, stream_), "clearing memory");
    wait("clearing memory");
    return memory;
}

void *Stream::allocate_pinned(size_t bytes) {
    auto &memory = pinned_memory_.emplace_back();
    check(cudaMallocHost(memory.receive(), bytes), "pinning host memory");
    return memset(memory, 0, bytes);
}

Rows Stream::allocate_rows(int rows, int columns, Number number) {
    return {allocate(size_of(number) * rows * padded(columns)), columns, number};
}

void Stream::upload(Rows rows, const float *values, int count) {
    if (rows.number == Number::FP16) {
        upload_as<__half>(*this, rows, values, count);
    } else {
        upload_as<float>(*this, rows, values, count);
    }
}

void Stream::download(float *values, Rows rows, int count) {
    if (rows.number == Number::FP16) {
        download_as<__half>(*this, values, rows, count);
    } else {
        download_as<float>(*this, values, rows, count);
    }
}

void Stream::wait(const char *doing) const {
    check(cudaStreamSynchronize(stream_), doing);
}

} // namespace ht
