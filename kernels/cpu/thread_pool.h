/*
 * Threads that help one batch while their cores have nothing else to do.
 *
 * The leader, the batch's own thread, shares out each loop and works on it too. It waits only for iterations that a
 * helper has begun, never for a helper to arrive, so on a busy machine it simply does the work itself. Helpers spin
 * between the loops of a batch, and sleep between batches.
 */
#ifndef HT_KERNELS_CPU_THREAD_POOL_H
#define HT_KERNELS_CPU_THREAD_POOL_H

#include "kernels/backend.h"

typedef struct cpu_thread_pool cpu_thread_pool;

/* `thread` is 0 for the leader. No two iterations run as the same thread at once. */
typedef void (*cpu_loop_body)(const void *context, int index, int thread);

cpu_thread_pool *cpu_thread_pool_new(int cores, ht_fault *fault);
void cpu_thread_pool_free(cpu_thread_pool *pool);
int cpu_thread_pool_size(const cpu_thread_pool *pool);

/* Brackets every batch, so that helpers can leave its core to it. True if the caller now leads the pool. */
bool cpu_thread_pool_begin(cpu_thread_pool *pool, bool wants_help);
void cpu_thread_pool_end(cpu_thread_pool *pool, bool leading);

/* For the leader: runs iterations 0 to count − 1. Each thread starts on its own range, then steals from the others. */
void cpu_thread_pool_run(cpu_thread_pool *pool, int count, cpu_loop_body body, const void *context);

#endif
