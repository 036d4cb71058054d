/* Reads topics from their beginnings, outside any group: nothing is committed and no worker is disturbed. */
#ifndef WORKER_KAFKA_CONSUMER_TOPIC_READER_H
#define WORKER_KAFKA_CONSUMER_TOPIC_READER_H

#include "worker/kafka/client/client.h"
#include "worker/kafka/input_message.h"

typedef struct {
    const char *topic; /* NULL: input.topics. */
    bool follow;       /* Wait for more at the end. */
    uint64_t limit;    /* 0: none. */
    /* Both end the reading by returning false. `rest` is optional, and is called before each wait. */
    bool (*visit)(void *context, input_message *record, failure *error);
    bool (*rest)(void *context, failure *error);
    void *context;
} topic_read_options;

bool topic_read(const cluster *target, const topic_read_options *plan, failure *error);

#endif
