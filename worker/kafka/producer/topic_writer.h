/* Puts records on the input topic, in the form that `run` reads with the same settings. */
#ifndef WORKER_KAFKA_PRODUCER_TOPIC_WRITER_H
#define WORKER_KAFKA_PRODUCER_TOPIC_WRITER_H

#include "worker/formats/registry/registry.h"
#include "worker/kafka/client/client.h"
#include "worker/records/convert.h"

typedef struct topic_writer topic_writer;

typedef enum { SEND_QUEUED, SEND_REJECTED, SEND_FAILED } send_outcome;

/* Connects. `registry` may be NULL; what is given must outlive the writer. */
topic_writer *topic_writer_new(const cluster *target, const record_settings *records, schema_registry *registry,
                               failure *error);
void topic_writer_free(topic_writer *writer);

const char *topic_writer_topic(const topic_writer *writer);

/* A record's id is its key. Fills `why` or `error`, as it fails. */
send_outcome topic_writer_send(topic_writer *writer, const record_message *record, rejection *why, failure *error);

/* Waits until all that was sent is delivered. */
bool topic_writer_flush(topic_writer *writer, failure *error);

#endif
