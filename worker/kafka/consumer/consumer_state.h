/*
 * The inside of a consumer. clients.c connects, consumer.c keeps the membership, assignment_check.c compares it with
 * the coordinator's, positions.c decides where partitions are read from, prefetch.c bounds what is fetched ahead,
 * fetch.c reads it, offsets.c commits, and group_offsets.c looks at the commits of the whole group.
 */
#ifndef WORKER_KAFKA_CONSUMER_CONSUMER_STATE_H
#define WORKER_KAFKA_CONSUMER_CONSUMER_STATE_H

#include "worker/kafka/client/commit_metadata.h"
#include "worker/kafka/consumer/consumer_types.h"
#include "worker/kafka/consumer/log_sample.h"

typedef rd_kafka_topic_partition_list_t partition_list;

struct kafka_consumer {
    consumer_options options;
    const kafka_settings *settings;
    logger *log;
    kafka_client *client;
    rd_kafka_t *handle;
    rd_kafka_queue_t *group_queue;
    bool classic; /* The group does not use Kafka 4's protocol. */

    /* A second client, outside the group. It reads uncommitted, so no open transaction delays its answers. */
    kafka_client *probe;

    /* The input's partitions when the consumer was made. An offset of 0 or more marks one that has had a commit. */
    partition_list *inputs;
    partition_list *starts, *ends; /* Their offsets at that time, if the input is to be drained. */

    membership state;
    uint64_t heartbeats_before_joining;
    char *member_id;         /* Under which the partitions were given. */
    partition_list *revoked; /* While a revocation is not answered. */
    bool leaving;
    uint64_t heartbeats_at_check; /* When the assignment was last compared with the coordinator's. */
    bool assignment_differs;

    topic_identity *identities;
    bool starts_at_end; /* auto.offset.reset is latest. */
    double positions_retry_at;
    size_t charged_fetch_bytes; /* How much of client_large_fetch_bytes the queues have been charged with. */

    commit_metadata metadata;
    bool handover_uncommitted, commits_failing;
    double repair_at, conditions_check_at;
};

static inline partition *consumer_partition(const kafka_consumer *consumer, size_t index) {
    return offset_tracker_owner_at(consumer->options.tracker, index);
}

static inline rd_kafka_topic_partition_t *partition_list_add(partition_list *list, const partition *added) {
    return rd_kafka_topic_partition_list_add(list, added->topic, added->number);
}

static inline rd_kafka_topic_partition_t *partition_list_find(partition_list *list, const partition *wanted) {
    return rd_kafka_topic_partition_list_find(list, wanted->topic, wanted->number);
}

/* positions.c */

/* Decides the first offset of new partitions, and moves fetching there where librdkafka would start elsewhere. */
error_class positions_advance(kafka_consumer *consumer, failure *error);

/* If the partition's topic is no longer the same, all of its partitions start again. */
topic_verdict positions_check_topic(kafka_consumer *consumer, const partition *member);

/* Warns if the next message is not where it was expected. False: it was read before, and is to be dropped. */
bool positions_accept_offset(kafka_consumer *consumer, partition *from, int64_t offset);

void positions_note_close(kafka_consumer *consumer, const partition *gone);

/* prefetch.c */

void prefetch_pause(kafka_consumer *consumer, partition *target);

void prefetch_note_message(kafka_consumer *consumer, partition *from, const rd_kafka_message_t *message);
void prefetch_balance(kafka_consumer *consumer);

/* offsets.c */

error_class offsets_note_commit(kafka_consumer *consumer, rd_kafka_event_t *event, failure *error);

/* group_offsets.c */

/* The committed offsets of these partitions, for the caller to destroy; or NULL if there is no answer for now. It
 * warns if they were committed under other conditions. */
partition_list *group_offsets_read(kafka_consumer *consumer, const partition_list *partitions);

void group_offsets_check_conditions(kafka_consumer *consumer);

#endif
