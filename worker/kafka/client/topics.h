/* What the cluster says about the topics and the group. These calls block, within the cluster's retry_seconds. */
#ifndef WORKER_KAFKA_CLIENT_TOPICS_H
#define WORKER_KAFKA_CLIENT_TOPICS_H

#include "worker/kafka/client/client.h"

typedef struct {
    int partitions;
    size_t max_bytes; /* The largest batch that it takes. */
    bool limit_known; /* Otherwise asking is denied, and max_bytes is message.max.bytes or Kafka's default. */
    bool compacted;
} topic_info;

/* Returns how many brokers the cluster has, or 0. */
int brokers_reach(kafka_client *client, failure *error);

/* 0 if the topic is missing or denied. A producer's question makes a cluster that creates topics create this one. */
int topic_count_partitions(kafka_client *client, const char *topic, failure *error);

bool topic_describe(kafka_client *client, const char *topic, topic_info *info, failure *error);

/* The same in one try of at most two seconds. False: the cluster has not answered. */
bool topic_try_describe(kafka_client *client, const char *topic, topic_info *info);

/* Every partition of input.topics, for the caller to destroy. A pattern may match none. NULL if it failed. */
rd_kafka_topic_partition_list_t *topics_list_input(kafka_client *client, failure *error);

/* Adds a topic's partitions, each to be read from its beginning. */
void partitions_add(rd_kafka_topic_partition_list_t *list, const char *topic, int count);

/* Fills in the group's committed offsets and their metadata. The client is a consumer. */
bool group_read_commits(kafka_client *client, rd_kafka_topic_partition_list_t *partitions, failure *error);

/* Replaces the offset of each partition by that of its BEGINNING or END. The list may be empty. */
bool partitions_read_offsets(kafka_client *client, rd_kafka_topic_partition_list_t *partitions, int64_t which,
                             failure *error);

/* The same in one try. */
bool partitions_try_read_offsets(kafka_client *client, rd_kafka_topic_partition_list_t *partitions, int64_t which,
                                 int milliseconds);

#endif
