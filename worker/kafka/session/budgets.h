/* How much the worker reads ahead of the model, and how kafka.max_memory is divided. All sizes are in bytes. */
#ifndef WORKER_KAFKA_SESSION_BUDGETS_H
#define WORKER_KAFKA_SESSION_BUDGETS_H

#include <headtail.h>

#include "worker/base/log.h"

typedef struct {
    /* These three scale with the engine's batch size, so memory does not grow with the backlog. */
    size_t text;    /* Waiting for the model: enough for its next batches, and little enough to finish at a stop. */
    size_t records; /* Records and results that wait for older ones or for the broker. */
    size_t partition_prefetch;

    /* These two add up to kafka.max_memory, so memory does not grow with the partitions or the records' sizes. */
    size_t in_flight; /* All records that are read, with what it takes to work on them. */
    size_t prefetch;

    size_t one_record; /* A record may take this much when it is alone. It is at least `in_flight`. */
} worker_budgets;

/* `max_memory` is the setting, and `available` what the process can still take. */
worker_budgets budgets_choose(const ht_engine_info *engine, size_t max_memory, size_t available, logger *log);

/* About the most memory that it takes to read and tag a value, beyond the value itself. */
size_t budgets_estimate_scratch(ht_string value);

#endif
