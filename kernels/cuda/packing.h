/* A batch as the kernels read it: one block of integers, copied to the device at once. No CUDA call is made here. */
#ifndef HT_KERNELS_CUDA_PACKING_H
#define HT_KERNELS_CUDA_PACKING_H

#include "kernels/cuda/arguments.h"

#include <vector>

namespace ht {

/* The sizes that graphs are made for, rising to `max_pieces`: four for each doubling, so at most a fifth of a large
 * bucket is padding. */
std::vector<int> bucket_sizes(int max_pieces);

size_t packed_bytes(int bucket);

/* Where a bucket's arrays lie in a block of host or device memory. The counts never move. */
Batch batch_layout(void *block, int bucket);

class Packer {
  public:
    explicit Packer(int max_pieces);

    /* Fills in a layout of host memory. Allocates nothing. */
    void pack(const Batch &packed, const ht_batch &batch);

  private:
    void order_for_lstm(const Batch &packed, const ht_batch &batch);

    std::vector<int> next_rank_;  /* By a sentence's length in words. */
    std::vector<int> step_start_; /* By a word's place in its sentence. */
};

} // namespace ht

#endif
