/* A consumer's options, and its state as a member of the group. */
#ifndef WORKER_KAFKA_CONSUMER_CONSUMER_TYPES_H
#define WORKER_KAFKA_CONSUMER_CONSUMER_TYPES_H

#include "worker/kafka/client/client.h"
#include "worker/kafka/consumer/partition.h"
#include "worker/metrics/metrics.h"

typedef struct kafka_consumer kafka_consumer;

/* What it points to must outlive the consumer. */
typedef struct {
    const cluster *target;
    offset_tracker *tracker;
    ht_engine *engine; /* The lanes of partitions that go are cancelled. */
    metrics *metrics;
    thread_waker *waker;
    const string_list *conditions; /* input.where. */
    size_t prefetch_bytes;         /* For each partition. */
    size_t prefetch_budget;        /* For all of them. */
    size_t max_batch_bytes;        /* What a compressed batch may expand to. */
    bool drain;                    /* The input must exist, and a partition is not read past its end. */
    bool alone;                    /* Take every partition without joining the group. */
} consumer_options;

typedef struct {
    bool joined;
    bool expects_assignment; /* A rebalance is half done. */
    double changed_at;
    bool revoking, lost;
    bool closed;
} membership;

#endif
