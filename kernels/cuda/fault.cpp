#include "kernels/cuda/fault.h"

#include <cstdarg>
#include <cstdio>

namespace ht {

void fail(const char *format, ...) {
    Fault fault{};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.message, sizeof fault.message, format, arguments);
    va_end(arguments);
    throw Fault(fault);
}

void fail_for_memory(const char *format, ...) {
    Fault fault{true, ""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.message, sizeof fault.message, format, arguments);
    va_end(arguments);
    throw Fault(fault);
}

void check(cudaError_t error, const char *doing) {
    if (error == cudaErrorMemoryAllocation) {
        fail_for_memory("the GPU ran out of memory while %s", doing);
    }
    if (error != cudaSuccess) {
        fail("the GPU failed while %s: %s (%s)", doing, cudaGetErrorString(error), cudaGetErrorName(error));
    }
}

} // namespace ht
