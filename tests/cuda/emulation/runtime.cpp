/* The CUDA runtime, as far as the module may use it. A call that is not here, such as a wait for the whole device
 * or a copy on the default stream, keeps the module from loading. */
#include "tests/cuda/emulation/emulation.h"

#include <unistd.h>

#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <set>

using namespace emulated;
using Steps = std::vector<Work>;

struct CUstream_st {
    int device;
    std::deque<Work> queue;
    size_t done = 0;
    std::unique_ptr<Steps> captured;
};

struct CUevent_st {
    cudaStream_t stream = nullptr;
    size_t done = 0;
    std::shared_ptr<double> time; /* Null if it takes no timings. NaN until the stream reaches it. */
};

struct CUgraph_st {
    Steps steps;
};

struct CUgraphExec_st {
    std::shared_ptr<const Steps> steps;
};

namespace {

std::recursive_mutex lock;
std::set<cudaStream_t> streams;
std::atomic<cudaError_t> sticky_error;
std::atomic<long> slow_calls;
thread_local int current_device;
double clock_milliseconds;

cudaError_t run_until(cudaStream_t stream, size_t done) {
    std::lock_guard held(lock);
    if (stream->captured) {
        return cudaErrorStreamCaptureUnsupported;
    }
    for (; stream->done < done && !sticky_error; stream->done++) {
        stream->queue.front()();
        stream->queue.pop_front();
    }
    protect_device_memory();
    return sticky_error;
}

cudaError_t allocate_in(Space space, void **memory, size_t bytes) {
    std::lock_guard held(lock);
    slow_calls++;
    size_t free = 0;
    size_t total = 0;
    cudaMemGetInfo(&free, &total);
    if (thread_captures) {
        return cudaErrorStreamCaptureUnsupported;
    }
    if (sticky_error) {
        return sticky_error;
    }
    if (space == Space::DEVICE && bytes > free) {
        return cudaErrorMemoryAllocation;
    }
    *memory = allocate(space, bytes);
    return cudaSuccess;
}

cudaError_t release_in(Space space, void *memory) {
    std::lock_guard held(lock);
    slow_calls++;
    for (cudaStream_t stream : streams) {
        cudaStreamSynchronize(stream); /* As the real one does. */
    }
    if (!release(space, memory)) {
        violation("%p was freed, but not allocated", memory);
    }
    return sticky_error;
}

long architecture() {
    return setting("HT_EMULATED_ARCHITECTURE", 86);
}

} // namespace

thread_local bool emulated::thread_captures;

/* Allocations, captures and copies of unpinned memory so far: what a steady path must not do. */
extern "C" __attribute__((visibility("default"))) long ht_emulated_slow_calls() {
    return slow_calls;
}

cudaError_t emulated::enqueue(cudaStream_t stream, Work work, const void *only_memory, size_t bytes) {
    std::lock_guard held(lock);
    if (!streams.count(stream) || stream->device != current_device) {
        return cudaErrorInvalidResourceHandle;
    }
    Work opened = [only_memory, bytes, work = std::move(work)] {
        unprotect_device_memory(only_memory, bytes);
        work();
    };
    if (stream->captured) {
        stream->captured->push_back(std::move(opened));
    } else {
        stream->queue.push_back(std::move(opened));
    }
    return sticky_error;
}

void emulated::advance_clock(float milliseconds) {
    clock_milliseconds += milliseconds;
}

bool emulated::is_capturing(cudaStream_t stream) {
    std::lock_guard held(lock);
    return streams.count(stream) && stream->captured;
}

/* ---- Devices ---- */

const char *cudaGetErrorName(cudaError_t error) {
    thread_local char name[32];
    snprintf(name, sizeof name, "error %d", error);
    return name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorIllegalAddress ? "an illegal memory access was encountered" : "the emulation refuses";
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = setting("HT_EMULATED_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (setting("HT_EMULATED_DRIVER", CUDART_VERSION) / 1000 < CUDART_VERSION / 1000) {
        return cudaErrorInsufficientDriver;
    }
    *count = setting("HT_EMULATED_DEVICES", 2);
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
    if (device < 0 || device >= setting("HT_EMULATED_DEVICES", 2)) {
        return cudaErrorInvalidDevice;
    }
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    *properties = {};
    strcpy(properties->name, "emulated GPU");
    properties->major = architecture() / 10;
    properties->minor = architecture() % 10;
    properties->multiProcessorCount = setting("HT_EMULATED_SMS", 2);
    return cudaSuccess;
}

/* It has no code for an architecture that does not exist. */
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) {
    return architecture() == 99 ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

/* ---- Memory ---- */

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *total = static_cast<size_t>(setting("HT_EMULATED_MEMORY", 1024)) << 20U;
    *free = *total - device_bytes_in_use();
    return sticky_error;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    return allocate_in(Space::DEVICE, memory, bytes);
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    return allocate_in(Space::PINNED, memory, bytes);
}

cudaError_t cudaFree(void *memory) {
    return release_in(Space::DEVICE, memory);
}

cudaError_t cudaFreeHost(void *memory) {
    return release_in(Space::PINNED, memory);
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    if (!is_in(Space::DEVICE, memory, bytes)) {
        return cudaErrorInvalidValue;
    }
    Work fill = [=] { memset(memory, value, bytes); };
    return enqueue(stream, fill, memory, bytes);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    const void *device = kind == cudaMemcpyHostToDevice ? to : from;
    const void *host = kind == cudaMemcpyHostToDevice ? from : to;
    if ((kind != cudaMemcpyHostToDevice && kind != cudaMemcpyDeviceToHost) || !is_in(Space::DEVICE, device, bytes) ||
        is_in(Space::DEVICE, host, 1)) {
        return cudaErrorInvalidValue;
    }
    if (!is_in(Space::PINNED, host, bytes)) {
        slow_calls++;
        if (is_capturing(stream)) {
            return cudaErrorStreamCaptureUnsupported;
        }
    }
    Work copy = [=] { memcpy(to, from, bytes); };
    return enqueue(stream, copy, device, bytes);
}

/* ---- Streams and events ---- */

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    std::lock_guard held(lock);
    *stream = new CUstream_st{current_device, {}, 0, {}};
    streams.insert(*stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    std::lock_guard held(lock);
    streams.erase(stream);
    delete stream;
    return sticky_error;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    std::lock_guard held(lock);
    return run_until(stream, stream->done + stream->queue.size());
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    *event = new CUevent_st;
    if (!(flags & cudaEventDisableTiming)) {
        (*event)->time = std::make_shared<double>(NAN);
    }
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return sticky_error;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    std::lock_guard held(lock);
    if (stream->captured) {
        return cudaErrorCapturedEvent;
    }
    if (event->time) {
        *event->time = NAN;
        stream->queue.emplace_back([time = event->time] { *time = clock_milliseconds; });
    }
    event->stream = stream;
    event->done = stream->done + stream->queue.size();
    return sticky_error;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    std::lock_guard held(lock);
    if (!start->time || !end->time || !start->stream || !end->stream) {
        return cudaErrorInvalidResourceHandle;
    }
    *milliseconds = static_cast<float>(*end->time - *start->time);
    return std::isnan(*milliseconds) ? cudaErrorNotReady : sticky_error.load();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (!event) {
        return cudaErrorInvalidResourceHandle;
    }
    if (!event->stream) {
        return sticky_error;
    }
    return run_until(event->stream, event->done);
}

/* ---- Graphs ---- */

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    std::lock_guard held(lock);
    slow_calls++;
    if (mode != cudaStreamCaptureModeThreadLocal) {
        violation("only a thread-local capture is safe beside other threads");
    }
    if (stream->captured) {
        return cudaErrorIllegalState;
    }
    stream->captured = std::make_unique<Steps>();
    thread_captures = true;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    std::lock_guard held(lock);
    if (!stream->captured || !thread_captures) {
        return cudaErrorStreamCaptureWrongThread;
    }
    *graph = new CUgraph_st{std::move(*stream->captured)};
    stream->captured.reset();
    thread_captures = false;
    return sticky_error;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return sticky_error;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long) {
    *executable = new CUgraphExec_st{std::make_shared<const Steps>(graph->steps)};
    return sticky_error;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t stream) {
    return enqueue(stream, [] {});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return enqueue(stream, [steps = executable->steps] {
        const char *signal = getenv("HT_EMULATED_FAULT");
        if (signal && access(signal, F_OK) == 0) {
            sticky_error = cudaErrorIllegalAddress;
            return;
        }
        for (const Work &step : *steps) {
            step();
        }
    });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    delete executable;
    return sticky_error;
}
