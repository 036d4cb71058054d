/* One schema being put together from its own text and those of the schemas that it refers to. */
#ifndef WORKER_FORMATS_REGISTRY_SCHEMA_FETCH_H
#define WORKER_FORMATS_REGISTRY_SCHEMA_FETCH_H

#include "worker/formats/registry/request.h"
#include "worker/formats/schema_source.h"

typedef struct {
    schema_lookup outcome;
    avro_tree *tree; /* With LOOKUP_AVRO. The caller's to free. */
    rejection why;   /* With LOOKUP_REJECTED. */
} fetched_schema;

typedef struct {
    const registry_call *call;
    double seconds; /* For each request, since a schema may refer to many. */
    char name[40];  /* The id or GUID. */
    json_t *seen;   /* The paths of the references, as keys. */
    fetched_schema schema;
    failure *error;
} schema_fetch;

/* The schema starts as an Avro one with no types. False: out of memory. */
bool schema_fetch_start(schema_fetch *fetch, const registry_call *call, const schema_key *id, failure *error);

/* Hands the schema over. It has a tree only if `status` is OK and it is an Avro one. */
fetched_schema schema_fetch_finish(schema_fetch *fetch, registry_status status);

/* GET, with a deadline of its own. */
registry_status schema_fetch_get(schema_fetch *fetch, const char *path, registry_reply *reply);

/* Whether the reference at `path` is still to be fetched. The schema is rejected if it has too many. */
bool schema_fetch_is_new(schema_fetch *fetch, const char *path);

/* Add the references first. A text that is no Avro schema rejects the schema. */
registry_status schema_fetch_add(schema_fetch *fetch, ht_string text);

/* These two reject the schema. */
void schema_fetch_set_absent(schema_fetch *fetch);
void schema_fetch_set_unsupported(schema_fetch *fetch, const char *kind);

#endif
