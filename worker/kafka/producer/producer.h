/* The producer of results and dead letters. One thread uses it. */
#ifndef WORKER_KAFKA_PRODUCER_PRODUCER_H
#define WORKER_KAFKA_PRODUCER_PRODUCER_H

#include "worker/kafka/client/client.h"
#include "worker/kafka/input_message.h"
#include "worker/kafka/producer/size_limits.h"

typedef struct kafka_producer kafka_producer;

/* Connects, and learns the topics' limits. It blocks. A transactional id has yet to be registered. */
kafka_producer *producer_new(const cluster *target, const record_settings *records, const char *transactional_id,
                             thread_waker *waker, failure *error);

/* Frees the records that were not reported, and does not wait for the brokers. */
void producer_free(kafka_producer *producer);

/* In place of producer_free, for one that is stuck and has nothing in flight. Its client stays, silent. */
void producer_abandon(kafka_producer *producer);

kafka_client *producer_client(const kafka_producer *producer);

/* The largest message that the topic takes. */
size_t producer_limit(const kafka_producer *producer, bool dead_letters);

/* Whether the brokers have told that limit. If asking is denied, it is assumed. */
bool producer_knows_limit(const kafka_producer *producer, bool dead_letters);

/* Asks for the limits again, and takes those that were raised. It blocks for a moment. False: there was no answer. */
bool producer_refresh_limits(kafka_producer *producer);

/* The topic to which a finished record goes. */
const char *producer_topic_of(const kafka_producer *producer, const input_message *record);

/* Takes the record over until it is reported, as it is even if it fails at once. False: the queue is full for now. */
bool producer_send(kafka_producer *producer, input_message *record);

/* Appends the records whose delivery has ended, each with its delivery_error. */
error_class producer_poll(kafka_producer *producer, task_list *reports, failure *error);

/* Records that are sent and not reported. */
size_t producer_in_flight(const kafka_producer *producer);

/* Gives up on those, which are then reported as failed. */
void producer_purge(kafka_producer *producer);

#endif
