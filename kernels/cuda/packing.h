/* A batch as the kernels read it: one block of integers, copied to the device at once. No CUDA call is made here. */
#ifndef HT_KERNELS_CUDA_PACKING_H
#define HT_KERNELS_CUDA_PACKING_H

#include "kernels/cuda/arguments.h"

#include <vector>

namespace ht {

/* The sizes that graphs are made for, rising to `most_pieces`: four to an octave, so under a fifth of a bucket is idle
 * once there are enough rows for that to cost anything. */
std::vector<int> bucket_sizes(int most_pieces);

size_t packed_bytes(int bucket);

/* Where a bucket's arrays lie in a block, of the host or of the device. The counts are at one place for all buckets.
 */
Batch lay_out(void *block, int bucket);

class Packer {
  public:
    explicit Packer(int most_pieces);

    /* Fills in a layout of host memory. Allocates nothing. */
    void pack(const Batch &packed, const ht_batch &batch);

  private:
    void order_for_lstm(const Batch &packed, const ht_batch &batch);

    std::vector<int> next_rank_;  /* By a sentence's length in words. */
    std::vector<int> step_start_; /* By a word's place in its sentence. */
};

} // namespace ht

#endif
