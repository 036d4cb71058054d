/* Wakes one thread that sleeps in poll(2). Waking is a single atomic swap when it has been woken already. */
#ifndef WORKER_BASE_WAKER_H
#define WORKER_BASE_WAKER_H

#include <stdatomic.h>

#include "worker/base/failure.h"

typedef struct {
    int descriptor; /* Readable once it is woken. */
    atomic_bool woken;
} thread_waker;

bool waker_open(thread_waker *waker, failure *error);
void waker_close(thread_waker *waker);
void waker_wake(thread_waker *waker);

/* For a thread that polls the descriptor itself. Call it before looking for the work that the waker announces. */
void waker_clear(thread_waker *waker);

/* Sleeps until it is woken, `other` (which may be -1) is readable, or the time is up; never, if that is negative.
 * Whatever was done before waker_wake is visible afterwards. Returns whether `other` is readable. */
bool waker_wait(thread_waker *waker, int other, double seconds);

#endif
