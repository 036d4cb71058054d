/*
 * The worker: records from the input topics, through the engine, to the output topic. A record passes these files:
 *
 *     consumer/fetch.c ─▶ session/dispatch.c ─▶ tagging/ ─▶ session/delivery.c ─▶ producer/producer.c ─▶
 * session/commits.c
 *
 * session/session.c is the loop that calls them, and session/worker.c starts a new session when one has failed.
 */
#ifndef WORKER_KAFKA_SESSION_WORKER_H
#define WORKER_KAFKA_SESSION_WORKER_H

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

/* Refuses what can be refused before a model is loaded, which may take minutes. */
bool worker_check_settings(const kafka_settings *settings, const record_settings *records, schema_registry *registry,
                           failure *error);

/* Runs on the calling thread until it is stopped, drained or fails. It logs a failure itself, as soon as it is known,
 * and leaves the message empty. */
bool worker_run(const worker_options *options, failure *error);

/* Former names, until their last users have moved. */
#define stream_plan worker_options
#define stream_run worker_run

#endif
