/* What the worker knows about itself. Any thread may count, and any may read. */
#ifndef WORKER_METRICS_METRICS_H
#define WORKER_METRICS_METRICS_H

#include "worker/base/buffer.h"
#include "worker/formats/rejection.h"

typedef struct metrics metrics;

/* Counters only grow, and gauges are set. */
typedef enum {
    COUNT_READ,
    COUNT_RESULTS,
    COUNT_DEAD_LETTERS,
    COUNT_SKIPPED,
    COUNT_TOMBSTONES,
    COUNT_COMMITS,
    COUNT_FAILED_COMMITS,
    COUNT_ASSIGNED,
    COUNT_REVOKED,
    COUNT_LOST,
    COUNT_RESTARTS,
    COUNT_DECODE_NANOSECONDS,
    COUNT_ENCODE_NANOSECONDS,
    GAUGE_PARTITIONS,
    GAUGE_IN_FLIGHT,
    GAUGE_BROKERS_UP,
    GAUGE_REGISTRY_UP,
    GAUGE_READY,
    METRIC_COUNT
} metric;

typedef struct {
    char topic[256];
    int32_t partition;
    int64_t records;
} partition_lag;

/* `delivery` must outlive the metrics. */
metrics *metrics_new(const char *delivery, bool has_registry, int stall_seconds);
void metrics_free(metrics *all);

/* Call it once, before entities are counted. The engine and the model must stay until the last metrics_render. */
bool metrics_watch_engine(metrics *all, ht_engine *engine, const ht_model *model);

void metrics_add(metrics *all, metric which, uint64_t amount);
void metrics_set(metrics *all, metric which, uint64_t value);
uint64_t metrics_get(metrics *all, metric which);

void metrics_count_entities(metrics *all, const ht_result *result);
void metrics_count_dead_letter(metrics *all, reject_code code);

/* A negative latency is one that is not known. */
void metrics_observe_latency(metrics *all, double processing_seconds, double end_to_end_seconds);

/* Replaces the whole list, and takes `lags` over: it comes from malloc. */
void metrics_set_lag(metrics *all, partition_lag *lags, size_t count);

/* The stream calls this at least once a second for as long as it is not resting. It returns for how many times
 * http.stall_seconds the model has had work and finished nothing. */
double metrics_heartbeat(metrics *all);

/* No heartbeat is due until the next one: the stream is connecting, or closing. */
void metrics_rest(metrics *all);

/* NULL if all is well; otherwise what is stuck. */
const char *metrics_health_problem(metrics *all);

/* Prometheus' text format. */
void metrics_render(metrics *all, buffer *out);

#endif
