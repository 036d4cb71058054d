/*
 * CUDA on the CPU, for tests. It is strict rather than fast: docs/contributing.md lists what it catches and what it
 * cannot.
 *
 * The environment describes the machine, and is read at each use:
 *   HT_EMULATED_DRIVER        the CUDA version that the driver runs, as 12040; 0 for no driver
 *   HT_EMULATED_DEVICES       how many GPUs (2)
 *   HT_EMULATED_ARCHITECTURE  theirs, as 86
 *   HT_EMULATED_SMS           their multiprocessors (2)
 *   HT_EMULATED_MEMORY        their memory, in MiB (1024)
 *   HT_EMULATED_FAULT         a path: once it exists, the next graph meets an illegal address
 *   HT_EMULATED_NO_GELU       1: cuBLASLt finds no kernel with the GELU epilogue
 *   HT_EMULATED_CUBLAS        the CUDA version that it belongs to, as 12080
 *   HT_EMULATED_WRONG         N: its products of N rows or more are a fifth too small
 *   HT_EMULATED_NAN           N: its products of N rows or more are NaNs
 *   HT_EMULATED_WRONG_FASTEST 1: only the fastest of its algorithms, which is not its first, gives wrong products
 */
#ifndef HT_TESTS_CUDA_EMULATION_EMULATION_H
#define HT_TESTS_CUDA_EMULATION_EMULATION_H

#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace emulated {

using Work = std::function<void()>;

/* For what a real GPU would answer with a hang, a crash or wrong numbers. */
[[noreturn]] __attribute__((format(printf, 1, 2))) void violation(const char *format, ...);

long setting(const char *name, long otherwise);

/* ---- runtime.cpp ---- */

/* Nothing queued is done until somebody waits for it. */
cudaError_t enqueue(cudaStream_t stream, Work work, const void *only_memory = nullptr, size_t bytes = 0);
bool is_capturing(cudaStream_t stream);
extern thread_local bool thread_captures;
/* For queued work. Events read a clock that moves only by this, so timings are the same in every run. */
void advance_clock(float milliseconds);

/* ---- memory.cpp ---- */

enum class Space { DEVICE, PINNED };

void *allocate(Space space, size_t bytes);
bool release(Space space, void *memory);
size_t device_bytes_in_use();
/* Whether the range lies within one allocation. */
bool is_in(Space space, const void *memory, size_t bytes);
/* At all other times, touching device memory is a segmentation fault. NULL opens all of it. */
void unprotect_device_memory(const void *memory, size_t bytes);
void protect_device_memory();

float float_of(uint16_t half_bits);
/* As floats, from and to device memory that holds halves or floats. */
std::vector<float> read_floats(const void *memory, size_t count, bool half);
void write_floats(void *memory, const float *values, size_t count, bool half);
float dot(const float *a, const float *b, size_t count);

/* ---- threads.cpp ---- */

struct Place {
    uint3 thread, block;
    dim3 threads, blocks;
};

extern Place place;

void run_grid(dim3 blocks, int threads, size_t shared_bytes, const Work &kernel);
void block_barrier();
/* The block's shared memory, which starts as NaNs. 0 bytes: the launch's own. */
void *shared_memory(size_t bytes);
bool is_shared(const void *memory, size_t bytes);

/* What a lane gives to a shuffle or a tensor-core instruction. */
union LaneData {
    float value;
    const __half *row;
    float operands[12];
};

/* All 32 lanes must call it from the same line. Returns the data of each. */
const LaneData *exchange_in_warp(const LaneData &data, int line);

} // namespace emulated

#endif
