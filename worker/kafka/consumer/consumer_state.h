/* The inside of a consumer: consumer.c keeps its membership, fetch.c reads its partitions, offsets.c commits. */
#ifndef WORKER_KAFKA_CONSUMER_CONSUMER_STATE_H
#define WORKER_KAFKA_CONSUMER_CONSUMER_STATE_H

#include "worker/kafka/consumer/consumer.h"

typedef rd_kafka_topic_partition_list_t partition_list;

struct kafka_consumer {
    consumer_options options;
    const kafka_settings *settings;
    logger *log;
    kafka_client *client;
    rd_kafka_t *handle;
    rd_kafka_queue_t *group_queue;
    bool classic; /* The group does not use Kafka 4's protocol. */

    membership state;
    uint64_t heartbeats_before_joining;
    char *member_id;         /* Under which the partitions were given. */
    partition_list *revoked; /* While a revocation is not answered. */
    bool leaving;
    bool handover_uncommitted, commits_failing;
    double commit_heard_at; /* Or when none was due. */
};

error_class consumer_note_commit(kafka_consumer *consumer, rd_kafka_event_t *event, failure *error);

#endif
