/* The registry, for those who can wait for it. */
#ifndef WORKER_FORMATS_REGISTRY_BLOCKING_H
#define WORKER_FORMATS_REGISTRY_BLOCKING_H

#include "worker/formats/registry/registry.h"
#include "worker/kafka/client/client.h"
#include "worker/records/convert.h"

/* Leaves `*out` NULL if the configuration names none. */
bool schemas_open(schema_registry **out, const configuration *config, logger *log, failure *error);

/* Gets the id under which `schema` is written to the topic; with no schema, only sees that the registry answers.
 * It waits out an outage within the cluster's retry_seconds. Without a registry, `id` is left as it is. */
bool schemas_prepare(schema_registry *registry, const cluster *target, const char *topic, const char *schema,
                     int64_t *id, failure *error);

/* For a record that was told to wait: sleeps until it is worth decoding again. False once the registry has failed. */
bool schemas_await(schema_registry *registry, failure *error);

/* Avro or JSON to a line of JSON, which waits for its schema. False if the surroundings have failed; a record that
 * cannot be read leaves `out->bytes` with NULL data. */
bool schemas_convert(schema_registry *registry, record_converter *converter, const record_message *message,
                     converted_record *out, failure *error);

#endif
