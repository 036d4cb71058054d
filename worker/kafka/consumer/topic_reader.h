/* Reads topics from their beginnings, outside any group: nothing is committed and no worker is disturbed. */
#ifndef WORKER_KAFKA_CONSUMER_TOPIC_READER_H
#define WORKER_KAFKA_CONSUMER_TOPIC_READER_H

#include "worker/kafka/client/client.h"
#include "worker/kafka/input_message.h"

typedef struct {
    const char *topic; /* NULL: input.topics. */
    bool follow;       /* Wait for more at the end. */
    uint64_t limit;    /* 0: none. */
    /* Both end the reading by returning false. `before_wait` is optional. */
    bool (*visit)(void *context, input_message *record, failure *error);
    bool (*before_wait)(void *context, failure *error);
    void *context;
} topic_read_options;

bool topic_read(const cluster *target, const topic_read_options *options, failure *error);

#endif
