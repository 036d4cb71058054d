/* The registry, for those who can wait for it. */
#ifndef WORKER_FORMATS_REGISTRY_BLOCKING_H
#define WORKER_FORMATS_REGISTRY_BLOCKING_H

#include "worker/formats/registry/registry.h"

/* Leaves `*out` NULL if the configuration names none. */
bool schemas_open(schema_registry **out, const configuration *config, logger *log, failure *error);

/* Gets the id under which `schema` is written to the topic; with no schema, only sees that the registry answers.
 * It waits out an outage for `retry_seconds`. Without a registry, `id` is left as it is. */
bool schemas_prepare(schema_registry *registry, const char *topic, const char *schema, double retry_seconds,
                     logger *log, int64_t *id, failure *error);

/* For a record that was told to wait: sleeps until it is worth reading again. False once the registry has failed. */
bool schemas_await(schema_registry *registry, failure *error);

#endif
