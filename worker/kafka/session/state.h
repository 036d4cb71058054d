/*
 * The state of the Kafka thread, shared by the three files that make it up: stream.c has the loop and how it ends,
 * flow.c moves records, and commits.c makes them count.
 *
 * A session is the life of one consumer and one producer. After a failure that leaves any doubt about what was
 * written, both are thrown away and the next session starts from the committed offsets.
 */
#ifndef WORKER_KAFKA_SESSION_SESSION_STATE_H
#define WORKER_KAFKA_SESSION_SESSION_STATE_H

#include "worker/kafka/consumer/consumer.h"
#include "worker/kafka/producer/producer.h"
#include "worker/kafka/producer/transactor.h"
#include "worker/kafka/session/fail_fast.h"
#include "worker/kafka/session/session.h"
#include "worker/tagging/codec_pool.h"

/* What lasts from one session to the next. */
typedef struct {
    stream_plan plan;
    const stream_settings *settings;
    logger *log;
    thread_waker waker;
    offset_tracker *tracker;
    codec_pool *pool;
    fail_fast sample;
    char *transactional_id; /* NULL: at least once. */
    size_t work_budget, memory_budget, prefetch_bytes;
    size_t refused_limit; /* The last session's. */
} stream;

/* A session only moves down this list. */
typedef enum {
    PHASE_RUNNING,
    PHASE_FINISHING, /* Nothing more is read. */
    PHASE_FLUSHING,  /* Nothing more is released. */
    PHASE_LEAVING,   /* The group is told. */
    PHASE_OVER,
} session_phase;

/* A later one overrules an earlier. */
typedef enum { ENDS_WELL, ENDS_IN_RESTART, ENDS_IN_FAILURE } session_ending;

typedef enum {
    TRANSACTION_NONE,
    TRANSACTION_OPEN,
    TRANSACTION_SEALED, /* It takes no more, and waits for its delivery reports. */
    TRANSACTION_ENDING, /* The transactor has it. */
} transaction_state;

typedef struct {
    stream *owner;
    kafka_consumer *consumer;
    kafka_producer *producer;
    double now; /* When this round of the loop began. */
    double wake_at;

    session_phase phase;
    double ending_since;
    session_ending ending;
    failure error;
    bool drained;
    size_t refused_limit; /* What was taken for a topic's limit, if the broker found a message too large. */

    bool behind;      /* In this round a partition had more to read than it was allowed. */
    double judged_at; /* When the guard last heard of a failure. */
    double released_at, reported_at;
    bool slow_output_said;

    kafka_transactor *transactor; /* NULL: at least once. */
    transaction_state transaction;
    double transaction_since; /* When it was opened; or, with none, when the next may be. */
    bool must_abort;          /* Not all that was released can be committed, so nothing more is. */
    bool aborting;            /* The last one was. */
} session;

/* stream.c */

/* Ends the session, at the latest by going to `phase`. */
void session_end(session *run, session_ending ending, session_phase phase, const failure *why);
void session_take_error(session *run, error_class outcome, const failure *why);

/* Makes the loop come round by then. */
void session_wake_at(session *run, double time);

/* flow.c */

void flow_collect(session *run, bool schema_news);
void flow_read(session *run);
void flow_release(session *run);
void flow_confirm(session *run);

/* Counts and frees the records that are delivered with none missing before them. */
void flow_settle(session *run);

/* commits.c */

/* Whether results may be sent now. It opens a transaction if one is needed. */
bool commits_allow_release(session *run);
void commits_advance(session *run);

/* Whether all that has been released is delivered and committed. */
bool commits_are_complete(const session *run);

#endif
