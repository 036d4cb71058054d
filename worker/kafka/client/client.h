/*
 * One librdkafka handle, with the user's properties over our defaults. Everything that it has to tell comes as an
 * event on a queue, so no callback runs in the middle of the caller's work. One thread uses it.
 */
#ifndef WORKER_KAFKA_CLIENT_CLIENT_H
#define WORKER_KAFKA_CLIENT_CLIENT_H

#include <librdkafka/rdkafka.h>

#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/kafka/client/properties.h"

typedef struct kafka_client kafka_client;

/* Where to connect, and for how long to keep trying. What it points to must outlive the clients. */
typedef struct {
    const kafka_settings *settings;
    logger *log;
    double retry_seconds; /* INFINITY waits out any outage. */
    bool has_answered;    /* An earlier client was let in with these settings. */
} cluster;

/* Of commands that end by themselves. */
enum { RETRY_SECONDS = 30 };

typedef struct {
    rd_kafka_type_t type;
    const property *defaults, *fixed; /* As in properties_build. */
    thread_waker *waker;              /* Optional: woken when there are events. */
} client_options;

kafka_client *client_new(const cluster *target, const client_options *options, failure *error);

/* Does not wait for the brokers. All queues, messages and topics of the handle must have been destroyed. */
void client_free(kafka_client *client);

/* In place of client_free, for a client that cannot be destroyed. It stays, silent, until the process ends. */
void client_abandon(kafka_client *client);

rd_kafka_t *client_handle(const kafka_client *client);
rd_kafka_queue_t *client_queue(const kafka_client *client);
const cluster *client_cluster(const kafka_client *client);

/* How many heartbeats of Kafka 4's group protocol have been answered. */
uint64_t client_heartbeats(const kafka_client *client);

/* Grows whenever a consumer may have missed a change to its topics: when fetching goes on after a pause, and when
 * metadata arrives, as it does after any failed fetch. */
uint64_t client_interruptions(const kafka_client *client);

/* The total size of the large fetch responses so far. Each is counted just before its messages are queued. */
size_t client_large_fetch_bytes(const kafka_client *client);

/* Wakes the client's waker when this queue stops being empty. */
void client_watch(kafka_client *client, rd_kafka_queue_t *queue);

typedef enum {
    ERROR_TRANSIENT, /* librdkafka deals with it. */
    ERROR_REFUSAL,   /* The user has to change something. */
    ERROR_FATAL,     /* This handle is of no more use, but a new one may be. */
} error_class;

/* Describes the event unless it is transient. A failed connection is noted for client_is_reachable. */
error_class client_classify_error(kafka_client *client, rd_kafka_event_t *event, failure *error);

/* False while a connection has failed and no broker has answered since. Logs each outage once, and its end. */
bool client_is_reachable(kafka_client *client);

/* For a blocking call that has failed for now, and was first made at `since`: whether to make it again. If not,
 * `error` says why. It drops all events but errors. */
bool client_may_retry(kafka_client *client, double since, failure *error);

/* Makes the fetchers look at their queues again. See the comment in client.c. */
void client_wake_fetchers(kafka_client *client);

#endif
