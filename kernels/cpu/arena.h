/* Memory that lives as long as its back end. Things made one after the other lie one after the other. */
#ifndef HT_KERNELS_CPU_ARENA_H
#define HT_KERNELS_CPU_ARENA_H

#include "kernels/backend.h"

typedef struct {
    struct cpu_region *regions;
    char *next;
    size_t left;
    bool huge_pages; /* For what is written once and read whole. Otherwise a page costs nothing until it is used. */
} cpu_arena;

/* Zeros, on a cache line of their own. NULL, with a fault, if there is no memory. */
void *cpu_arena_take(cpu_arena *arena, size_t bytes, ht_fault *fault);
void cpu_arena_release(cpu_arena *arena);

void *cpu_out_of_memory(ht_fault *fault, size_t bytes);

#endif
