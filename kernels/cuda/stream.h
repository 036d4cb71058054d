/* A stream, and the memory that lives as long as it does. For one thread at a time. */
#ifndef HT_KERNELS_CUDA_STREAM_H
#define HT_KERNELS_CUDA_STREAM_H

#include "kernels/cuda/arguments.h"
#include "kernels/cuda/owned.h"

#include <vector>

namespace ht {

using Event = Owned<cudaEvent_t, cudaEventDestroy>;

/* These calls are for start-up. Each waits for its own work, so its result may then be used on any stream. */
class Stream {
  public:
    Stream();
    ~Stream();

    operator cudaStream_t() const {
        return stream_;
    }

    /* Zeroed, and aligned to 256 bytes. */
    void *allocate(size_t bytes);
    void *allocate_pinned(size_t bytes);
    Rows allocate_rows(int rows, int columns, Number number);

    /* Between unpadded floats on the host and the first `count` of `rows`. */
    void upload(Rows rows, const float *values, int count);
    void download(float *values, Rows rows, int count);

    void wait(const char *doing) const;

  private:
    Owned<cudaStream_t, cudaStreamDestroy> stream_;
    std::vector<Owned<void *, cudaFree>> device_memory_;
    std::vector<Owned<void *, cudaFreeHost>> pinned_memory_;
};

} // namespace ht

#endif
