/* What a worker is given. What it points to must outlive the worker. */
#ifndef WORKER_KAFKA_SESSION_WORKER_OPTIONS_H
#define WORKER_KAFKA_SESSION_WORKER_OPTIONS_H

#include "worker/formats/registry/registry.h"
#include "worker/kafka/client/client.h"
#include "worker/kafka/session/supervisor.h"
#include "worker/linking/linking.h"
#include "worker/metrics/metrics.h"
#include "worker/records/settings.h"

typedef struct {
    cluster target;
    const record_settings *records;
    ht_engine *engine;
    record_linker *linker;     /* NULL unless the settings ask for concepts. */
    schema_registry *registry; /* May be NULL. */
    metrics *metrics;
    stall_watchdog *watchdog;    /* May be NULL. */
    stop_supervisor *supervisor; /* May be NULL: then there is no way to stop it, and no deadline. */
    size_t reserved_memory;      /* What the engine may still take, as its cache does. */
    bool drain;                  /* End once the partitions are read to their ends and committed. */
    bool alone;                  /* Take every partition without joining the group. */
} worker_options;

#endif
