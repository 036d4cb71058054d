#include "kernels/cpu/arena.h"

#include <stdio.h>
#include <sys/mman.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WATCHED
#endif
#endif
#if defined(WATCHED) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

enum { LINE = 64, HUGE_PAGE = 2 << 20, REGION = 32 << 20 };

typedef struct cpu_region {
    struct cpu_region *older;
    size_t bytes;
} cpu_region;

void *cpu_out_of_memory(ht_fault *fault, size_t bytes) {
    fault->out_of_memory = true;
    snprintf(fault->message, sizeof fault->message, "out of memory: the CPU back end asked for %zu bytes", bytes);
    return NULL;
}

static bool grow(cpu_arena *arena, size_t least) {
    size_t usable = least > REGION ? least : REGION;
    size_t bytes = usable + HUGE_PAGE;
    cpu_region *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) {
        return false;
    }
    *region = (cpu_region){arena->regions, bytes};
    arena->regions = region;
    arena->next = (char *)region + HUGE_PAGE - (uintptr_t)region % HUGE_PAGE;
    arena->left = usable;
    if (arena->huge_pages) {
        madvise(arena->next, usable, MADV_HUGEPAGE); /* Only advice: a kernel may refuse it. */
    }
    return true;
}

void *cpu_arena_take(cpu_arena *arena, size_t bytes, ht_fault *fault) {
    size_t taken = (bytes / LINE + 2) * LINE; /* With a gap, in which AddressSanitizer sees an overrun. */
    if (taken > arena->left && !grow(arena, taken)) {
        return cpu_out_of_memory(fault, bytes);
    }
    char *start = arena->next;
    arena->next += taken;
    arena->left -= taken;
    ASAN_POISON_MEMORY_REGION(start + bytes, taken - bytes);
    return start;
}

void cpu_arena_release(cpu_arena *arena) {
    while (arena->regions) {
        cpu_region *region = arena->regions;
        arena->regions = region->older;
        ASAN_UNPOISON_MEMORY_REGION(region, region->bytes);
        munmap(region, region->bytes);
    }
    arena->left = 0;
}
