#ifndef HT_KERNELS_CUDA_OPERATIONS_H
#define HT_KERNELS_CUDA_OPERATIONS_H

#include "kernels/backend.h"

namespace ht {

/* Fills in the part of the table that programs call. */
void add_operations(ht_ops &ops);

} // namespace ht

#endif
