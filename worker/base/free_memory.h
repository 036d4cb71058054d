/* How much more memory this process can take before it is refused or killed. */
#ifndef WORKER_BASE_FREE_MEMORY_H
#define WORKER_BASE_FREE_MEMORY_H

#include <stddef.h>

/* The least that the container's limit, `ulimit -d`, `ulimit -v` and the machine's memory leave. The two ulimits
 * count the whole stack of each thread, so `more_threads` says how many are yet to be started. */
size_t free_memory(int more_threads);

/* The lowest limit of the control groups that `membership` lists and of their parents, or SIZE_MAX. */
size_t cgroup_memory_limit(const char *membership, const char *mount);

#endif
