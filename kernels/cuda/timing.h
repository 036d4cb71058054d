/* Timing work on the device, to choose between algorithms at start-up. */
#ifndef HT_KERNELS_CUDA_TIMING_H
#define HT_KERNELS_CUDA_TIMING_H

#include "kernels/cuda/plan.h"

namespace ht {

/* The milliseconds that one run of `step` takes. It runs many times, so it must not read what it writes. */
float time_step(const Pass &pass, const Plan::Step &step);

} // namespace ht

#endif
