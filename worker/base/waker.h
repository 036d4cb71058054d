/* Wakes one thread that sleeps in poll(2). Ringing is a single atomic swap when it has been rung already. */
#ifndef WORKER_BASE_WAKER_H
#define WORKER_BASE_WAKER_H

#include <stdatomic.h>

#include "worker/base/failure.h"

typedef struct {
    int descriptor; /* Readable once it is rung. */
    atomic_bool rung;
} waker;

bool waker_open(waker *bell, failure *error);
void waker_close(waker *bell);
void waker_ring(waker *bell);

/* Sleeps until it is rung, `other` (which may be -1) is readable, or the time is up; never, if that is negative.
 * Whatever was done before the ring is visible afterwards. Returns whether `other` is readable. */
bool waker_wait(waker *bell, int other, double seconds);

#endif
