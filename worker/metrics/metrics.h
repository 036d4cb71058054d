/* What the worker reports about itself. Any thread may count. The worker decides nothing by these numbers. */
#ifndef WORKER_METRICS_METRICS_H
#define WORKER_METRICS_METRICS_H

#include "worker/base/buffer.h"
#include "worker/formats/rejection.h"
#include "worker/metrics/metric_types.h"
#include "worker/metrics/watchdog.h"

/* `delivery` must outlive the metrics. */
metrics *metrics_new(const char *delivery, bool has_registry);
void metrics_free(metrics *self);

/* Call it once, before entities are counted. The engine and the model must stay until the last metrics_render. */
bool metrics_watch_engine(metrics *self, ht_engine *engine, const ht_model *model);

/* Call it before the metrics are served. The watchdog must stay as long as the engine. */
void metrics_set_watchdog(metrics *self, stall_watchdog *watchdog);

void metrics_add(metrics *self, metric which, uint64_t amount);
void metrics_set(metrics *self, metric which, uint64_t value);
uint64_t metrics_get(metrics *self, metric which);

void metrics_count_entities(metrics *self, const ht_result *result);
/* A record lacks a configured path, or has it in another shape. The strings must outlive the metrics. */
void metrics_count_path_miss(metrics *self, const char *key, const char *path, bool other_shape);

void metrics_count_dead_letter(metrics *self, reject_code code);

/* A negative latency is one that is not known. */
void metrics_observe_latency(metrics *self, double processing_seconds, double end_to_end_seconds);

/* Replaces the whole list, and takes `lags` over: it comes from malloc. */
void metrics_set_lag(metrics *self, partition_lag *lags, size_t count);

/* Measures how full the batches have been since the last call. */
void metrics_sample_engine(metrics *self);

/* NULL if all is well; otherwise what is stuck. */
const char *metrics_health_problem(metrics *self);

/* Prometheus' text format. */
void metrics_render(metrics *self, buffer *out);

#endif
