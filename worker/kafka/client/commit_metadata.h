/*
 * The text that goes with each committed offset. It names input.where by a hash, because a record that one worker has
 * skipped is never seen by another of its group, whatever that one's conditions are.
 */
#ifndef WORKER_KAFKA_CLIENT_COMMIT_METADATA_H
#define WORKER_KAFKA_CLIENT_COMMIT_METADATA_H

#include <librdkafka/rdkafka.h>

#include "worker/kafka/client/settings.h"

typedef struct {
    char text[48];
} commit_metadata;

/* The order of the conditions does not matter. */
commit_metadata commit_metadata_of(const string_list *conditions);

/* `start` marks an offset that only says where a new group begins, with no record served. */
void commit_metadata_attach(const commit_metadata *metadata, bool start, rd_kafka_topic_partition_list_t *offsets);

/* A record that was read from the partition, by which the log that the offset belongs to can be recognised. */
void commit_metadata_add_record(rd_kafka_topic_partition_t *entry, int64_t offset, uint64_t hash);
bool commit_metadata_read_record(const rd_kafka_topic_partition_t *commit, int64_t *offset, uint64_t *hash);

/* How many of these committed offsets follow records that were served. */
int commits_count_served(const rd_kafka_topic_partition_list_t *commits);

/* Whether one of them is for this topic and has such metadata. */
bool commits_cover_topic(const rd_kafka_topic_partition_list_t *commits, const char *topic);

/* True, with the warning in `why`, if one of them was committed by a worker with other conditions. */
bool commits_have_other_conditions(const rd_kafka_topic_partition_list_t *commits, const commit_metadata *ours,
                                   const kafka_settings *settings, failure *why);

#endif
