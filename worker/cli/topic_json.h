/* A topic's message as a line of JSON, for the commands that print topics. */
#ifndef WORKER_CLI_TOPIC_JSON_H
#define WORKER_CLI_TOPIC_JSON_H

#include "worker/formats/registry/registry.h"
#include "worker/records/convert.h"

/* Waits for the message's schema, if it needs one. False if the registry has failed or memory ran out. A message that
 * cannot be read leaves `out->bytes` with NULL data. */
bool topic_json_convert(schema_registry *registry, record_converter *converter, const record_message *message,
                        converted_record *out, failure *error);

#endif
