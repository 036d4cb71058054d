/*
 * The state of the Kafka thread, which all files of this folder share.
 *
 * A session is the life of one consumer and one producer. After a failure that leaves any doubt about what was
 * written, both are destroyed and the next session starts from the committed offsets.
 */
#ifndef WORKER_KAFKA_SESSION_STATE_H
#define WORKER_KAFKA_SESSION_STATE_H

#include "worker/kafka/consumer/consumer.h"
#include "worker/kafka/producer/producer.h"
#include "worker/kafka/producer/transactor.h"
#include "worker/kafka/session/budgets.h"
#include "worker/kafka/session/fail_fast.h"
#include "worker/kafka/session/worker_options.h"
#include "worker/tagging/codec_pool.h"

/* What lasts from one session to the next. */
typedef struct {
    worker_options options;
    const kafka_settings *settings;
    logger *log;
    metrics *metrics;
    thread_waker waker;
    offset_tracker *tracker;
    codec_pool *pool;
    fail_fast sample;
    char *transactional_id; /* NULL: at least once. */
    worker_budgets budgets;
    size_t refused_limit;        /* The last session's. */
    double instance_taken_since; /* When the group first refused group.instance.id, or 0. */
    double moved_at;             /* When a record was last served, here or, in a drain, by another member. */
    int abandoned_producers;
    enum { KEYS_UNSEEN, KEYS_ARE_IDS, KEYS_DIFFER_FROM_IDS } keys;
    uint64_t unjudged_tombstones; /* They came before any result had shown whether keys are ids. */
} kafka_worker;

/* A session only moves down this list. */
typedef enum {
    PHASE_RUNNING,
    PHASE_FINISHING, /* Nothing more is read. */
    PHASE_FLUSHING,  /* Nothing more is sent. */
    PHASE_LEAVING,   /* The consumer leaves the group. */
    PHASE_OVER,
} session_phase;

/* A later one overrules an earlier one. */
typedef enum { ENDS_WELL, ENDS_IN_RESTART, ENDS_IN_FAILURE } session_ending;

typedef enum {
    TRANSACTION_NONE,
    TRANSACTION_OPEN,
    TRANSACTION_SEALED, /* It takes no more results, and waits for its delivery reports. */
    TRANSACTION_ENDING, /* The transactor is committing or aborting it. */
} transaction_state;

typedef struct {
    double outage_since; /* 0: there is none. */
    double check_at;     /* When the other members' offsets are looked at next. */
    int64_t others_backlog;
} drain_progress;

typedef struct {
    kafka_worker *worker;
    kafka_consumer *consumer;
    kafka_producer *producer;
    double now; /* When this round of the loop began. */
    double wake_at;

    session_phase phase;
    double ending_since;
    session_ending ending;
    failure error;
    bool drained;
    drain_progress drain;
    size_t refused_limit; /* The limit that was in use when the broker found a message too large. */

    bool behind;            /* In this round a partition had more to read than it was allowed. */
    double rejected_at;     /* When a record of the fail-fast sample was last rejected. */
    uint64_t waiting_epoch; /* Of the partition whose next record waits for memory, or 0. */
    task_list oversized;    /* Records that are too large for an output topic, until its limit is read again. */
    double limits_read_at, limits_retry_at;
    double sent_at, reported_at;
    bool slow_output_logged;
    bool schema_denied; /* Some partition waits because its schemas may be denied. */

    kafka_transactor *transactor; /* NULL: at least once. */
    bool id_registered;
    transaction_state transaction;
    double transaction_since; /* When it was opened or began to end. */
    double next_transaction_at;
    bool must_abort; /* Not all that was sent can be committed, so nothing more is sent. */
    bool last_aborted;
} kafka_session;

/* The assigned partitions, oldest first. NULL past the last. */
partition *session_partition(const kafka_session *session, size_t index);

/* The partition that a record came from, or NULL if that has been revoked since. */
partition *session_partition_of(const kafka_session *session, const input_message *record);

/* Makes the loop run again by then. */
void session_wake_at(kafka_session *session, double time);

/* Does nothing if the session is in that phase or a later one. */
void session_enter(kafka_session *session, session_phase phase);

/* Begins to end the session, by going to `phase` at least. */
void session_end(kafka_session *session, session_ending ending, session_phase phase, const failure *why);

/* Ends the session unless the error is transient. */
void session_handle_error(kafka_session *session, error_class class, const failure *why);

#endif
