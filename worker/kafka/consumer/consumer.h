/*
 * The consumer, as a member of its group. It opens an entry in the offset tracker for each partition that it is
 * assigned.
 *
 * Each partition has its own queue, which is simply not read while the partition has enough in flight. The group's
 * queue is served all the same, so a slow model never gets the worker thrown out. A revocation is not answered at
 * once: its partitions are marked as leaving, and the caller hands them over when their results are safe.
 */
#ifndef WORKER_KAFKA_CONSUMER_CONSUMER_H
#define WORKER_KAFKA_CONSUMER_CONSUMER_H

#include "worker/kafka/consumer/consumer_types.h"

/* Connects, and checks that the topics are there. It blocks. */
kafka_consumer *consumer_new(const consumer_options *options, failure *error);

/* Drops the partitions, and does not wait for the brokers. */
void consumer_free(kafka_consumer *consumer);

bool consumer_join(kafka_consumer *consumer, failure *error);

/* Starts to leave the group, which revokes everything. Go on serving until the membership is closed. */
void consumer_leave(kafka_consumer *consumer);

/* Serves the group's events, and starts, pauses and resumes the fetching of partitions. */
error_class consumer_serve(kafka_consumer *consumer, failure *error);

const membership *consumer_membership(const kafka_consumer *consumer);
kafka_client *consumer_client(const kafka_consumer *consumer);

/* Answers the revocation: what the leaving partitions still hold is dropped. */
void consumer_hand_over(kafka_consumer *consumer);

/* Leaves the partition's next message in `from->peeked`, which stays NULL if there is none for now. */
bool consumer_peek(kafka_consumer *consumer, partition *from, failure *error);

/* Takes that message as a record or a gap, with at most `max_value` bytes of its value. NULL: out of memory. */
input_message *consumer_take(partition *from, size_t max_value, double now);

/* At least once: hands each partition's committable offset to librdkafka, which commits it within a second. */
void consumer_store_offsets(kafka_consumer *consumer);

/* Commits the offsets of partitions that have gone back, since librdkafka never commits one below the last by itself.
 * It may block for a moment. */
void consumer_repair_offsets(kafka_consumer *consumer);

/* Gives offsets of this consumer's partitions the metadata that they are committed with. */
void consumer_attach_metadata(const kafka_consumer *consumer, rd_kafka_topic_partition_list_t *offsets);

/* Call this now and then while the brokers answer. It may block for a moment, to look at the topics and the group. */
void consumer_check_cluster(kafka_consumer *consumer);

/* Call this at the same times. True: the group holds this worker to have other partitions than it has, which only
 * joining anew puts right. It may block for a moment. */
bool consumer_has_missed_assignment(kafka_consumer *consumer);

/* Whether the records that arrive from now on will be served, even if the worker is stopped at once. */
bool consumer_is_ready(const kafka_consumer *consumer);

/* Counts the input partitions in which the group has served records. It blocks. */
bool consumer_count_commits(kafka_consumer *consumer, int *count, failure *error);

/* For a drain: how many offsets of other members' partitions the group has yet to commit, to reach the ends that they
 * had when this consumer was made. -1: there is no answer for now. It blocks for a moment. */
int64_t consumer_count_others_backlog(kafka_consumer *consumer);

/* Whether every stored offset is known to be committed, those of partitions that have gone too. */
bool consumer_is_committed(const kafka_consumer *consumer);

/* Exactly once: this worker's member id and generation, for the caller to destroy. NULL if it has none just now. */
rd_kafka_consumer_group_metadata_t *consumer_group_metadata(kafka_consumer *consumer);

/* Sets the gauges of the partitions: their lag, and how many are paused or blocked. */
void consumer_report_lag(kafka_consumer *consumer);

#endif
