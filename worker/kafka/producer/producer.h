/* The producer of results and dead letters. One thread uses it. */
#ifndef WORKER_KAFKA_PRODUCER_PRODUCER_H
#define WORKER_KAFKA_PRODUCER_PRODUCER_H

#include "worker/kafka/client/client.h"
#include "worker/kafka/input_message.h"

typedef struct outlet outlet;

/* Connects, learns the topics' limits and, given an id, starts transactions. It blocks. */
outlet *outlet_new(const cluster *target, const record_settings *records, const char *transactional_id, waker *bell,
                   failure *error);

/* Frees the jobs that were not reported, and does not wait for the brokers. */
void outlet_free(outlet *out);

kafka_client *outlet_client(const outlet *out);

/* The largest message that the topic takes. */
size_t outlet_limit(const outlet *out, bool dead_letters);

/* The topic to which a finished job goes. */
const char *outlet_topic_of(const outlet *out, const job *record);

/* Takes the job over until it is reported, as it is even if it fails at once. False: the queue is full for now. */
bool outlet_send(outlet *out, job *record);

/* Appends the jobs whose fate is known, each with its delivery_error. */
trouble outlet_poll(outlet *out, job_list *reports, failure *error);

/* Jobs that are sent and not reported. */
size_t outlet_in_flight(const outlet *out);

/* Gives up on those, which are then reported as failed. */
void outlet_purge(outlet *out);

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
