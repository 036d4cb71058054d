/* The worker: records from the input topics, through the engine, to the output topic. */
#ifndef WORKER_KAFKA_SESSION_SESSION_H
#define WORKER_KAFKA_SESSION_SESSION_H

#include "worker/formats/registry/registry.h"
#include "worker/kafka/client/client.h"
#include "worker/kafka/session/supervisor.h"
#include "worker/metrics/metrics.h"
#include "worker/records/settings.h"

typedef struct {
    cluster target;
    const record_settings *records;
    ht_engine *engine;
    schema_registry *registry; /* May be NULL. */
    metrics *metrics;
    stop_supervisor *supervisor; /* May be NULL: then there is no way to stop it, and no deadline. */
    bool drain;                  /* End once the partitions are read to their ends and committed. */
    bool alone;                  /* Take every partition without joining the group. */
} stream_plan;

/* Refuses what can be refused before a model is loaded, which may take minutes. */
bool stream_check_settings(const stream_settings *settings, const record_settings *records, schema_registry *registry,
                           failure *error);

/* Runs on the calling thread until it is stopped, drained or fails. It logs a failure itself, as soon as it is known,
 * and leaves the message empty. */
bool stream_run(const stream_plan *plan, failure *error);

#endif
