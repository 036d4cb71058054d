/* What there is to count. */
#ifndef WORKER_METRICS_METRIC_TYPES_H
#define WORKER_METRICS_METRIC_TYPES_H

#include <stdint.h>

typedef struct metrics metrics;

/* Counters only grow, and gauges are set. */
typedef enum {
    COUNT_READ,
    COUNT_RESULTS,
    COUNT_DEAD_LETTERS,
    COUNT_SKIPPED,
    COUNT_TOMBSTONES,
    COUNT_UNMATCHED_TOMBSTONES,
    COUNT_EXPIRED,
    COUNT_REWINDS,
    COUNT_COMMITS,
    COUNT_FAILED_COMMITS,
    COUNT_ASSIGNED,
    COUNT_REVOKED,
    COUNT_LOST,
    COUNT_RESTARTS,
    COUNT_WATCH_RELOADS,
    COUNT_FAILED_WATCH_RELOADS,
    COUNT_DECODE_NANOSECONDS,
    COUNT_ENCODE_NANOSECONDS,
    GAUGE_PARTITIONS,
    GAUGE_PAUSED_PARTITIONS,
    GAUGE_BLOCKED_PARTITIONS,
    GAUGE_MEMORY_BUDGET,
    GAUGE_IN_FLIGHT,
    GAUGE_BROKERS_UP,
    GAUGE_REGISTRY_UP,
    GAUGE_WATCH_FILES, /* 0 if there is no watch list. */
    GAUGE_WATCHED_NAMES,
    GAUGE_WATCH_LIST_STALE,
    GAUGE_READY,
    METRIC_COUNT
} metric;

typedef struct {
    char topic[256];
    int32_t partition;
    int64_t records;
} partition_lag;

#endif
