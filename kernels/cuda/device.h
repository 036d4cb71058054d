/* Finding a GPU that the module can use, or saying what is missing. */
#ifndef HT_KERNELS_CUDA_DEVICE_H
#define HT_KERNELS_CUDA_DEVICE_H

#include <cuda_runtime_api.h>

namespace ht {

struct Device {
    int index;
    cudaDeviceProp properties;

    explicit Device(int wanted);

    /* The current device belongs to a thread, and any thread may call the table. */
    void make_current() const;
};

} // namespace ht

#endif
