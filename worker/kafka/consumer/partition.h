/* One assignment of one input partition. Only the Kafka thread touches it, but for `has_messages`. */
#ifndef WORKER_KAFKA_CONSUMER_PARTITION_H
#define WORKER_KAFKA_CONSUMER_PARTITION_H

#include "worker/base/waker.h"
#include "worker/kafka/consumer/unknown_schemas.h"
#include "worker/kafka/input_message.h"

typedef struct topic_identity topic_identity;

typedef struct {
    partition_offsets *records;
    int32_t number;
    topic_identity *identity;

    rd_kafka_queue_t *queue; /* Its own, so that it can be left unread while the others go on. */
    thread_waker *waker;
    atomic_bool has_messages;      /* The queue may not be empty. */
    rd_kafka_message_t *peeked;    /* Out of the queue, and not yet taken. */
    rd_kafka_message_t *unchecked; /* Out of the queue, and still to be inspected. */
    size_t checked_messages;       /* How many in the queue are known to come from the same topic. */
    size_t read_since_wake;

    bool started; /* Its first offset is decided. */
    bool leaving; /* It is revoked: nothing more is read or sent. */
    bool blocked; /* Its next batch cannot be read. */
    bool at_end;
    bool in_transaction;

    int64_t first_offset, next_offset; /* The first to be read, and the one after the last; or NO_OFFSET. */
    int64_t stored, committed;
    bool must_seek;    /* Fetching has yet to be moved to `next_offset`, or without one to the beginning. */
    bool sought_again; /* The last message came from before `next_offset`, and fetching was moved forward. */
    bool went_back;    /* `stored` may be lower than an offset that was committed before. */

    /* For prefetch.c. */
    bool paused;
    double turn_changed_at;   /* When it was paused or resumed. */
    size_t read_since_resume; /* Bytes, counted as for the queue. */
    double mean_message_bytes;
    size_t queue_length;     /* When it was last counted, less the messages that were read since. */
    size_t arrivals;         /* How many more that count found than the one before. */
    size_t fetched_bytes;    /* The queue's share of large responses, less what was read. */
    size_t peak_queue_bytes; /* Since it was last at its end. 0: not known. */

    size_t work;       /* Bytes of text that are with the codec pool or the engine, as estimated when they were read. */
    size_t scratch;    /* Bytes of memory that those need while they are there, as estimated. */
    size_t held;       /* Bytes of memory in records that are not settled. */
    double text_share; /* How much of its recent messages was text. */
    task_list parked;
    unknown_schema_run unknown_schemas;
    bool schema_denied; /* It waits because of that run, and the log has said so. */

    char topic[];
} partition;

/* Before it is started, a partition is paused, and its queue can hold only errors. */
static inline bool partition_is_readable(const partition *each) {
    const bool has_next = each->has_messages || each->peeked || each->unchecked;
    return has_next && !each->must_seek && !each->blocked && !each->leaving;
}

/* Forgets the messages that are out of the queue. */
static inline void partition_drop_messages(partition *target) {
    if (target->peeked) {
        rd_kafka_message_destroy(target->peeked);
    }
    if (target->unchecked) {
        rd_kafka_message_destroy(target->unchecked);
    }
    target->peeked = target->unchecked = NULL;
}

#endif
