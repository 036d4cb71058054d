#include "worker/metrics/watchdog.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "worker/base/clock.h"

struct stall_watchdog {
    int stall_seconds;
    uint64_t progress;             /* The engine's, at the last heartbeat. */
    _Atomic double last_heartbeat; /* 0 while it is paused. */
    _Atomic double stalled_seconds;
};

stall_watchdog *watchdog_new(int stall_seconds) {
    stall_watchdog *watchdog = calloc(1, sizeof *watchdog);
    if (watchdog) {
        watchdog->stall_seconds = stall_seconds;
    }
    return watchdog;
}

void watchdog_free(stall_watchdog *watchdog) {
    free(watchdog);
}

double watchdog_heartbeat(stall_watchdog *watchdog, ht_engine *engine) {
    if (!watchdog) {
        return 0;
    }
    ht_engine_metrics stats = {.size = sizeof stats};
    ht_engine_read_metrics(engine, &stats);
    const uint64_t progress = stats.batches + stats.records + stats.cache_hits;
    const double now = clock_seconds();
    double stalled = 0;
    if (stats.pending && progress == watchdog->progress) {
        /* A longer gap means that the whole process was frozen, which is not the model's fault. */
        stalled = watchdog->stalled_seconds + fmin(now - watchdog->last_heartbeat, 1);
    }
    watchdog->progress = progress;
    watchdog->last_heartbeat = now;
    watchdog->stalled_seconds = stalled;
    return stalled / watchdog->stall_seconds;
}

void watchdog_pause(stall_watchdog *watchdog) {
    if (watchdog) {
        watchdog->last_heartbeat = 0;
    }
}

const char *watchdog_problem(stall_watchdog *watchdog) {
    if (!watchdog) {
        return NULL;
    }
    if (watchdog->stalled_seconds >= watchdog->stall_seconds) {
        return "the model has work and finishes no batch";
    }
    const double last = watchdog->last_heartbeat;
    if (last > 0 && clock_seconds() - last > watchdog->stall_seconds + 1) {
        return "the Kafka thread does not run";
    }
    return NULL;
}
