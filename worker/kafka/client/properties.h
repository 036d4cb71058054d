/* librdkafka's configuration: our defaults, then the user's kafka.properties, then what the user may not change. */
#ifndef WORKER_KAFKA_CLIENT_PROPERTIES_H
#define WORKER_KAFKA_CLIENT_PROPERTIES_H

#include <librdkafka/rdkafka.h>

#include "worker/kafka/client/settings.h"

typedef struct {
    const char *name, *value;
} property;

/* `defaults` and `fixed` are lists that end with a NULL name, or are NULL. A NULL value sets nothing, and a default
 * that this librdkafka does not know is left out. The result is the caller's to destroy. */
rd_kafka_conf_t *properties_build(const kafka_settings *settings, rd_kafka_type_t type, const property *defaults,
                                  const property *fixed, failure *error);

#endif
