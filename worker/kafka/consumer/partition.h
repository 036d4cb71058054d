/* One assignment of one input partition. Only the Kafka thread touches it, but for `has_messages`. */
#ifndef WORKER_KAFKA_CONSUMER_PARTITION_H
#define WORKER_KAFKA_CONSUMER_PARTITION_H

#include "worker/base/waker.h"
#include "worker/kafka/input_message.h"

typedef struct {
    partition_offsets *records;
    int32_t number;

    rd_kafka_queue_t *queue; /* Its own, so that it can be left unread while the others go on. */
    thread_waker *waker;
    atomic_bool has_messages; /* The queue may not be empty. */
    size_t read_since_wake;

    bool leaving; /* It is revoked: nothing more is read or released. */
    bool at_end;
    bool in_transaction;
    int64_t first_offset, next_offset; /* The first that was read, and the one after the last. */
    int64_t stored, committed;

    size_t work;       /* Bytes of text that are with the codec pool or the engine, as estimated when they were read. */
    size_t held;       /* Bytes of memory in records that are not settled. */
    double text_share; /* How much of its recent messages was text. */
    task_list parked;

    char topic[];
} partition;

#endif
