/* Device memory is one mapping that is protected whenever the host runs. It starts as NaNs, and the address sanitizer
 * knows where each allocation ends. */
#include "tests/cuda/emulation/emulation.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

namespace emulated {
namespace {

constexpr size_t ARENA_BYTES = size_t{8} << 30U;
constexpr size_t PAGE = 64 << 10;
constexpr size_t ALIGNMENT = 256; /* All that cudaMalloc promises, and so all that it gives here. */
constexpr size_t GAP = 4096;
constexpr size_t MAX_POISONED_BYTES = 1 << 20; /* Past that lie the libraries' workspaces. */

std::mutex lock;
std::map<const char *, size_t> allocations[2];
char *arena;
size_t arena_used, in_use;
size_t open_start = ARENA_BYTES, open_end;

std::map<const char *, size_t> &of(Space space) {
    return allocations[static_cast<int>(space)];
}

void protect(size_t start, size_t end, int access) {
    if (start < end && mprotect(arena + start / PAGE * PAGE, end - start / PAGE * PAGE, access) != 0) {
        violation("device memory cannot be protected");
    }
}

char *allocate_on_device(size_t bytes) {
    if (!arena) {
        arena = static_cast<char *>(
            mmap(nullptr, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    }
    size_t start = (arena_used + GAP) / (2 * ALIGNMENT) * (2 * ALIGNMENT) + ALIGNMENT;
    if (arena == MAP_FAILED || start + bytes + GAP + PAGE > ARENA_BYTES) {
        violation("no room for device memory");
    }
    ASAN_POISON_MEMORY_REGION(arena + arena_used, start - arena_used);
    ASAN_UNPOISON_MEMORY_REGION(arena + start, bytes);
    ASAN_POISON_MEMORY_REGION(arena + start + bytes, GAP);
    arena_used = start + bytes;
    in_use += bytes;
    protect(start, arena_used, PROT_READ | PROT_WRITE);
    memset(arena + start, -1, std::min(bytes, MAX_POISONED_BYTES));
    protect(start, arena_used, PROT_NONE);
    return arena + start;
}

std::vector<float> all_halves() {
    std::vector<float> values(1 << 16);
    for (size_t bits = 0; bits < values.size(); bits++) {
        values[bits] = __half2float(__half_raw{static_cast<uint16_t>(bits)});
    }
    return values;
}

const std::vector<float> halves = all_halves();

} // namespace

void violation(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("emulated CUDA: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

long setting(const char *name, long otherwise) {
    const char *value = getenv(name);
    return value ? strtol(value, nullptr, 10) : otherwise;
}

void *allocate(Space space, size_t bytes) {
    std::lock_guard held(lock);
    char *memory =
        space == Space::DEVICE ? allocate_on_device(bytes) : static_cast<char *>(memset(new char[bytes], -1, bytes));
    of(space)[memory] = bytes;
    return memory;
}

bool release(Space space, void *memory) {
    std::lock_guard held(lock);
    auto found = of(space).extract(static_cast<char *>(memory));
    if (found && space == Space::PINNED) {
        delete[] found.key();
    } else if (found) {
        ASAN_POISON_MEMORY_REGION(memory, found.mapped());
        in_use -= found.mapped();
        arena_used = of(space).empty() ? 0 : arena_used;
    }
    return !found.empty();
}

size_t device_bytes_in_use() {
    std::lock_guard held(lock);
    return in_use;
}

bool is_in(Space space, const void *memory, size_t bytes) {
    std::lock_guard held(lock);
    const char *first = static_cast<const char *>(memory);
    auto after = of(space).upper_bound(first);
    return after != of(space).begin() && first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void unprotect_device_memory(const void *memory, size_t bytes) {
    std::lock_guard held(lock);
    size_t start = memory ? static_cast<const char *>(memory) - arena : 0;
    size_t end = memory ? start + bytes : arena_used;
    if (start < open_start || end > open_end) {
        open_start = std::min(start, open_start);
        open_end = std::max(end, open_end);
        protect(open_start, open_end, PROT_READ | PROT_WRITE);
    }
}

void protect_device_memory() {
    std::lock_guard held(lock);
    protect(open_start, open_end, PROT_NONE);
    open_start = ARENA_BYTES;
    open_end = 0;
}

float float_of(uint16_t half_bits) {
    return halves[half_bits];
}

/* The stand-ins have checked their ranges, and spend most of their time in these. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

UNCHECKED std::vector<float> read_floats(const void *memory, size_t count, bool half) {
    std::vector<float> values(count);
    float *to = values.data();
    const float *table = halves.data();
    for (size_t i = 0; i < count; i++) {
        to[i] = half ? table[static_cast<const uint16_t *>(memory)[i]] : static_cast<const float *>(memory)[i];
    }
    return values;
}

void write_floats(void *memory, const float *values, size_t count, bool half) {
    for (size_t i = 0; i < count; i++) {
        if (half) {
            static_cast<__half *>(memory)[i] = __float2half_rn(values[i]);
        } else {
            static_cast<float *>(memory)[i] = values[i];
        }
    }
}

UNCHECKED float dot(const float *a, const float *b, size_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

} // namespace emulated
