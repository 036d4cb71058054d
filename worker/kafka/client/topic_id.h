/* A topic's id, which changes when the topic is created again. librdkafka gives it from version 2.3. */
#ifndef WORKER_KAFKA_CLIENT_TOPIC_ID_H
#define WORKER_KAFKA_CLIENT_TOPIC_ID_H

#include "worker/kafka/client/client.h"

/* Zero: not known. */
typedef struct {
    int64_t high, low;
} topic_id;

/* Whether the librdkafka that is loaded gives them, which need not be the one that the program was built with. */
bool topic_ids_are_supported(void);

/* Asks that broker, or any if it is -1, and blocks for a moment. Zero if there is no answer, or the topic has no id. */
topic_id topic_id_read(kafka_client *client, const char *topic, int32_t broker);

static inline bool topic_id_is_known(topic_id id) {
    return id.high || id.low;
}

/* False unless both are known. */
static inline bool topic_ids_differ(topic_id one, topic_id other) {
    return topic_id_is_known(one) && topic_id_is_known(other) && (one.high != other.high || one.low != other.low);
}

#endif
