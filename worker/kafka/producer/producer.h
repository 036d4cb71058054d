/* The producer of results and dead letters. One thread uses it. */
#ifndef WORKER_KAFKA_PRODUCER_PRODUCER_H
#define WORKER_KAFKA_PRODUCER_PRODUCER_H

#include "worker/kafka/client/client.h"
#include "worker/kafka/input_message.h"

typedef struct kafka_producer kafka_producer;

/* Connects, learns the topics' limits and, given an id, starts transactions. It blocks. */
kafka_producer *producer_new(const cluster *target, const record_settings *records, const char *transactional_id,
                             thread_waker *waker, failure *error);

/* Frees the jobs that were not reported, and does not wait for the brokers. */
void producer_free(kafka_producer *out);

kafka_client *producer_client(const kafka_producer *out);

/* The largest message that the topic takes. */
size_t producer_limit(const kafka_producer *out, bool dead_letters);

/* The topic to which a finished job goes. */
const char *producer_topic_of(const kafka_producer *out, const input_message *record);

/* Takes the job over until it is reported, as it is even if it fails at once. False: the queue is full for now. */
bool producer_send(kafka_producer *out, input_message *record);

/* Appends the jobs whose fate is known, each with its delivery_error. */
error_class producer_poll(kafka_producer *out, task_list *reports, failure *error);

/* Jobs that are sent and not reported. */
size_t producer_in_flight(const kafka_producer *out);

/* Gives up on those, which are then reported as failed. */
void producer_purge(kafka_producer *out);

/* The largest batch that keeps within a topic's limit, and the property that lets such a message through. */
typedef struct {
    char batch_size[24], message_max_bytes[24];
} size_properties;

size_properties size_properties_for(const stream_settings *settings, size_t least_limit, size_t greatest_limit);

/* An id that no other worker has, for the caller to free; NULL if memory ran out. Unless it is a `throwaway`, it is
 * the user's own or follows group.instance.id, so that a restart ends its predecessor's transaction at once. */
char *transactional_id_new(const stream_settings *settings, bool throwaway);

/* Registers a transactional id with the cluster, which aborts what an earlier holder left open. It blocks. */
bool transactions_start(kafka_client *producer, failure *error);

#endif
