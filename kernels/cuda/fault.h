/* Inside the module a failure is an exception. The functions of the table catch it, so none ever reaches C. */
#ifndef HT_KERNELS_CUDA_FAULT_H
#define HT_KERNELS_CUDA_FAULT_H

#include "kernels/backend.h"

#include <cuda_runtime_api.h>

#include <new>

namespace ht {

using Fault = ht_fault;

[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);
/* The same, for a fault that a smaller batch may avoid. */
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail_for_memory(const char *format, ...);

/* `doing` ends "the GPU failed while ...". */
void check(cudaError_t error, const char *doing);

/* Whether `action` succeeded. */
template <class Action>
bool attempt(ht_fault *fault, Action action) noexcept {
    try {
        action();
        return true;
    } catch (const Fault &caught) {
        *fault = caught;
    } catch (const std::bad_alloc &) {
        *fault = {true, "the host is out of memory"};
    }
    return false;
}

} // namespace ht

#endif
