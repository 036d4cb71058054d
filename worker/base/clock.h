#ifndef WORKER_BASE_CLOCK_H
#define WORKER_BASE_CLOCK_H

#include <time.h>

/* Seconds since some fixed moment. It never steps back. */
static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
