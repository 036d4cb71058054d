/* The inside of `metrics`, shared by the code that counts and the code that prints. */
#ifndef WORKER_METRICS_STATE_H
#define WORKER_METRICS_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "worker/base/array.h"
#include "worker/formats/rejection.h"
#include "worker/metrics/metric_types.h"
#include "worker/metrics/watchdog.h"

enum { LATENCY_BOUNDS = 18 };

/* In seconds. */
extern const double latency_bounds[LATENCY_BOUNDS];

typedef struct {
    _Atomic uint64_t counts[LATENCY_BOUNDS + 1]; /* Each bucket's own; the last has no bound. */
    _Atomic double sum;
} histogram;

typedef struct {
    const char *key, *path;
    uint64_t absent, other_shape;
} path_misses;

struct metrics {
    const char *delivery;
    bool has_registry;
    stall_watchdog *watchdog; /* May be NULL. */
    double start_time;        /* Since 1970. */

    _Atomic uint64_t values[METRIC_COUNT];
    _Atomic uint64_t dead_letters[REJECT_COUNT];
    histogram processing, end_to_end;

    /* Set once, `engine` last. */
    const ht_model_info *model;
    _Atomic uint64_t *entities, *linked_entities; /* By the model's types. */
    ht_engine *_Atomic engine;

    pthread_mutex_t lock; /* Guards the rest. */
    ARRAY(path_misses) paths;
    partition_lag *lags;
    size_t lag_count;
    ht_engine_stats last_stats;
    double batch_fill;
};

#endif
