/* Fetches the schema that a record names. These calls block. */
#ifndef WORKER_FORMATS_REGISTRY_FETCH_H
#define WORKER_FORMATS_REGISTRY_FETCH_H

#include "worker/formats/registry/request.h"

typedef struct {
    schema_lookup outcome;
    avro_tree *tree; /* With LOOKUP_AVRO. The caller's to free. */
    rejection why;   /* With LOOKUP_REJECTED. */
} fetched_schema;

/* With all that it refers to. OK also when the answer is that the record is at fault. */
registry_status fetch_schema(const registry_call *call, const schema_key *id, fetched_schema *schema, failure *error);

/* As registry_check. */
registry_status fetch_check(const registry_call *call, failure *error);

#endif
