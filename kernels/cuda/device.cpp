#include "kernels/cuda/device.h"

#include "kernels/cuda/fault.h"
#include "kernels/cuda/kernels.h"

namespace ht {
namespace {

constexpr int OLDEST_ARCHITECTURE = 75;

/* CUDA writes version 12.4 as 12040. */
int major_of(int version) {
    return version / 1000;
}

int minor_of(int version) {
    return version % 1000 / 10;
}

/* The runtime calls a missing driver "insufficient", as it does an old one: only the version tells them apart. */
int count_devices() {
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    if (error == cudaErrorStubLibrary || (error != cudaSuccess && error != cudaErrorNoDevice && driver == 0)) {
        fail("no NVIDIA driver (libcuda.so.1) was found; a container needs --gpus all");
    }
    if (error == cudaErrorInsufficientDriver) {
        fail("the NVIDIA driver is too old: it runs CUDA %d.%d, and this module was built for CUDA %d",
             major_of(driver), minor_of(driver), major_of(CUDART_VERSION));
    }
    if (error == cudaErrorNoDevice || (error == cudaSuccess && count == 0)) {
        fail("the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    }
    if (error != cudaSuccess) {
        fail("the NVIDIA driver cannot be used: %s (%s)", cudaGetErrorString(error), cudaGetErrorName(error));
    }
    return count;
}

void check_code(const cudaDeviceProp &properties) {
    int architecture = 10 * properties.major + properties.minor;
    cudaError_t error = probe_kernels();
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction) {
        fail("this module holds no code for the architecture of the %.100s; build it with "
             "-DCMAKE_CUDA_ARCHITECTURES=%d",
             properties.name, architecture);
    }
    if (error == cudaErrorUnsupportedPtxVersion) {
        fail("the NVIDIA driver is too old to compile this module for the architecture of the %.100s; update it, or "
             "build with -DCMAKE_CUDA_ARCHITECTURES=%d",
             properties.name, architecture);
    }
    check(error, "loading the kernels");
}

} // namespace

Device::Device(int wanted) : index(wanted), properties() {
    int count = count_devices();
    if (index < 0 || index >= count) {
        fail("there is no GPU %d: the driver sees %d, numbered from 0", index, count);
    }
    check(cudaGetDeviceProperties(&properties, index), "describing itself");
    if (10 * properties.major + properties.minor < OLDEST_ARCHITECTURE) {
        fail("the architecture of the %.100s, sm_%d%d, is too old: sm_%d (Turing) or later is needed", properties.name,
             properties.major, properties.minor, OLDEST_ARCHITECTURE);
    }
    make_current();
    check_code(properties);
}

void Device::make_current() const {
    check(cudaSetDevice(index), "starting");
}

} // namespace ht
