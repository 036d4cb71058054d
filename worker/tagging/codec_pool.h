/* The threads between Kafka and the engine. They decode jobs and submit them, and encode what the engine finishes. */
#ifndef WORKER_TAGGING_CODEC_POOL_H
#define WORKER_TAGGING_CODEC_POOL_H

#include "worker/base/waker.h"
#include "worker/formats/registry/registry.h"
#include "worker/kafka/input_message.h"
#include "worker/metrics/metrics.h"

typedef struct crew crew;

/* What it points to must outlive the crew. */
typedef struct {
    const record_settings *settings;
    ht_engine *engine;
    schema_registry *registry; /* May be NULL. */
    int64_t schema_id;         /* Of the results. */
    metrics *metrics;
    logger *log;
    waker *bell; /* Rung when jobs come back. */
} crew_options;

crew *crew_new(const crew_options *options, failure *error);

/* Stops the threads and frees every job that is still inside. Cancel their lanes first: it waits for the engine. */
void crew_free(crew *team);

/* Takes the jobs over, and empties the list. Each comes back once, with its outcome. */
void crew_give(crew *team, job_list *jobs);

/* Appends the jobs that have come back. */
void crew_take(crew *team, job_list *jobs);

#endif
