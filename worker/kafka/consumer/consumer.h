/*
 * The consumer, as a member of its group. It opens an account in the ledger for each partition that it is given.
 *
 * Each partition has its own queue, which is simply not read while the partition has enough in flight. The group's
 * queue is served all the same, so a slow model never gets the worker thrown out. A revocation is not answered at
 * once: its partitions are marked as leaving, and the caller hands them over when their results are safe.
 */
#ifndef WORKER_KAFKA_CONSUMER_CONSUMER_H
#define WORKER_KAFKA_CONSUMER_CONSUMER_H

#include "worker/kafka/client/client.h"
#include "worker/kafka/consumer/partition.h"
#include "worker/metrics/metrics.h"

typedef struct intake intake;

/* What it points to must outlive the intake. */
typedef struct {
    const cluster *target;
    ledger *book;
    ht_engine *engine; /* The lanes of partitions that go are cancelled. */
    metrics *metrics;
    waker *bell;
    size_t prefetch_bytes; /* For each partition. */
    bool needs_input;      /* Patterns that match no topic are an error. */
    bool alone;            /* Take every partition without joining the group. */
} intake_options;

typedef struct {
    bool joined;
    bool expects_assignment; /* A rebalance is half done. */
    double changed_at;
    bool revoking, lost;
    bool closed;
} membership;

/* Connects, and checks that the topics are there. It blocks. */
intake *intake_new(const intake_options *options, failure *error);

/* Drops the partitions, and does not wait for the brokers. */
void intake_free(intake *in);

bool intake_join(intake *in, failure *error);

/* Starts to leave the group, which revokes everything. Go on serving until the membership is closed. */
void intake_leave(intake *in);

/* Serves the group's events. */
trouble intake_serve(intake *in, failure *error);

const membership *intake_membership(const intake *in);
kafka_client *intake_client(const intake *in);

/* Answers the revocation: what the leaving partitions still hold is dropped. */
void intake_hand_over(intake *in);

/* The partition's next job, which may be a gap; `*out` is NULL if there is none for now. */
bool intake_read(intake *in, partition *from, double now, job **out, failure *error);

/* At least once: hands each partition's committable offset to librdkafka, which commits it within a second. */
void intake_store_offsets(intake *in);

/* librdkafka never commits an offset below the last one, as it must after the log has been cut back. Call this now
 * and then: if commits are overdue, it blocks for a moment, to look for that and put it right. */
void intake_mend_commits(intake *in);

/* Whether every stored offset is known to be committed, those of partitions that have gone too. */
bool intake_is_committed(const intake *in);

/* Exactly once: this worker's proof of membership, for the caller to destroy. NULL if it has none just now. */
rd_kafka_consumer_group_metadata_t *intake_credentials(intake *in);

void intake_report_lag(intake *in);

#endif
