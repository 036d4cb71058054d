/*
 * Notices that a topic was deleted and created again. It keeps its name, and librdkafka keeps its positions, so the new
 * topic's first records would be passed over. A topic is known by its id where librdkafka gives that, and always by
 * its content: a record that was read must still be the one at its offset.
 */
#ifndef WORKER_KAFKA_CONSUMER_TOPIC_IDENTITY_H
#define WORKER_KAFKA_CONSUMER_TOPIC_IDENTITY_H

#include "worker/kafka/consumer/log_sample.h"
#include "worker/kafka/consumer/partition.h"

/* A topic's partitions share one. It is kept in `*list`, which starts as NULL. NULL: out of memory. */
topic_identity *topic_identity_acquire(topic_identity **list, const char *topic, int32_t partition_number);
void topic_identity_release(topic_identity *identity);
void topic_identities_free(topic_identity *list);

/* A partition is to be read from this committed offset. What lies before it will do until a record is read. */
void topic_identity_note_start(topic_identity *identity, int32_t partition_number, int64_t offset);

void topic_identity_note_record(topic_identity *identity, const rd_kafka_message_t *message);

/* TOPIC_REPLACED comes once. `interruptions` is the consumer's count: only when that has changed does this ask through
 * `probe`, which blocks for a moment. */
topic_verdict topic_identity_check(topic_identity *identity, uint64_t interruptions, kafka_client *probe);

/* Whether the last check got no answer. */
bool topic_identity_is_in_doubt(const topic_identity *identity);

/* Lets whoever reads this offset later tell which topic it was committed for. Its metadata must be attached. */
void topic_identity_mark_commit(const topic_identity *identity, rd_kafka_topic_partition_t *entry);

/* TOPIC_REPLACED: the topic was replaced a short while ago, and the commit, if there is one, may be the old topic's. */
topic_verdict topic_identity_check_commit(topic_identity *identity, const rd_kafka_topic_partition_t *commit,
                                          kafka_client *probe);

#endif
