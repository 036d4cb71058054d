/* The output topics' limits on the size of a message, and the producer's properties that follow from them. */
#ifndef WORKER_KAFKA_PRODUCER_SIZE_LIMITS_H
#define WORKER_KAFKA_PRODUCER_SIZE_LIMITS_H

#include "worker/kafka/client/topics.h"

/* Asks through a client of its own, because a producer's batch size is fixed when it is made. It blocks. */
bool size_limits_read(const cluster *target, const char *const *topics, size_t count, topic_info *infos,
                      failure *error);

/* The largest batch that keeps within a topic's limit, and the property that lets such a message through. */
typedef struct {
    char batch_size[24], message_max_bytes[24];
} size_properties;

size_properties size_properties_for(const kafka_settings *settings, size_t least_limit, size_t greatest_limit);

#endif
