/* Puts JSON lines or texts on the input topic, in the form that `run` reads with the same settings. */
#ifndef WORKER_KAFKA_PRODUCER_TOPIC_WRITER_H
#define WORKER_KAFKA_PRODUCER_TOPIC_WRITER_H

#include "worker/formats/registry/registry.h"
#include "worker/kafka/client/client.h"
#include "worker/records/convert.h"

typedef struct feeder feeder;

typedef enum { FED, FEED_REJECTED, FEED_FAILED } feed_outcome;

/* Connects. `registry` may be NULL; what is given must outlive the feeder. */
feeder *feeder_new(const cluster *target, const record_settings *records, schema_registry *registry, failure *error);
void feeder_free(feeder *in);

const char *feeder_topic(const feeder *in);

/* A record's id is its key. A line that is not `json` is the record's text. Fills `why` or `error`, as it fails. */
feed_outcome feeder_send(feeder *in, ht_string line, bool json, rejection *why, failure *error);

/* Waits until all that was sent is delivered. */
bool feeder_flush(feeder *in, failure *error);

#endif
