#include "worker/formats/registry/schema_fetch.h"

#include <inttypes.h>
#include <stdio.h>

#include "worker/base/clock.h"
#include "worker/formats/avro/schema.h"

enum { MAX_REFERENCES = 1000 };

static void name_schema(const schema_key *id, char *name, size_t capacity) {
    if (id->kind != SCHEMA_KEY_GUID) {
        snprintf(name, capacity, "%" PRIu64, id->number);
        return;
    }
    for (size_t i = 0, length = 0; i < sizeof id->guid; i++) {
        const bool dash = i == 4 || i == 6 || i == 8 || i == 10;
        length += (size_t)snprintf(name + length, capacity - length, "%s%02x", dash ? "-" : "", id->guid[i]);
    }
}

bool schema_fetch_start(schema_fetch *fetch, const registry_call *call, const schema_key *id, failure *error) {
    *fetch = (schema_fetch){.call = call,
                            .seconds = call->deadline - clock_seconds(),
                            .seen = json_object(),
                            .schema = {.outcome = LOOKUP_AVRO, .tree = avro_tree_new()},
                            .error = error};
    name_schema(id, fetch->name, sizeof fetch->name);
    return fetch->seen && fetch->schema.tree;
}

fetched_schema schema_fetch_finish(schema_fetch *fetch, registry_status status) {
    if (status != REGISTRY_OK || fetch->schema.outcome != LOOKUP_AVRO) {
        avro_tree_free(fetch->schema.tree);
        fetch->schema.tree = NULL;
    }
    json_decref(fetch->seen);
    return fetch->schema;
}

registry_status schema_fetch_get(schema_fetch *fetch, const char *path, registry_reply *reply) {
    registry_call call = *fetch->call;
    call.deadline = clock_seconds() + fetch->seconds;
    return registry_request(&call, path, NULL, reply, fetch->error);
}

bool schema_fetch_is_new(schema_fetch *fetch, const char *path) {
    if (json_object_get(fetch->seen, path)) {
        return false;
    }
    if (json_object_size(fetch->seen) >= MAX_REFERENCES || json_object_set_new(fetch->seen, path, json_true()) != 0) {
        fetch->schema.outcome = LOOKUP_REJECTED;
        reject(&fetch->schema.why, REJECT_UNKNOWN_SCHEMA, "schema %s refers to more than %zu others", fetch->name,
               json_object_size(fetch->seen));
        return false;
    }
    return true;
}

registry_status schema_fetch_add(schema_fetch *fetch, ht_string text) {
    if (avro_tree_add(fetch->schema.tree, text, fetch->error)) {
        return REGISTRY_OK;
    }
    if (fetch->error->status != STATUS_USAGE) {
        return REGISTRY_UNAVAILABLE;
    }
    fetch->schema.outcome = LOOKUP_REJECTED;
    reject(&fetch->schema.why, REJECT_UNKNOWN_SCHEMA, "schema %s is not a valid Avro schema: %s", fetch->name,
           fetch->error->message);
    return REGISTRY_OK;
}

void schema_fetch_set_absent(schema_fetch *fetch) {
    fetch->schema.outcome = LOOKUP_REJECTED;
    reject(&fetch->schema.why, REJECT_UNKNOWN_SCHEMA, "the registry has no schema %s, or none that this user may read",
           fetch->name);
    fetch->schema.why.may_be_denied = true;
}

void schema_fetch_set_unsupported(schema_fetch *fetch, const char *kind) {
    fetch->schema.outcome = LOOKUP_REJECTED;
    reject(&fetch->schema.why, REJECT_UNSUPPORTED_FORMAT,
           "schema %s is %s, which headtail does not read: it takes Avro records, JSON and UTF-8 text", fetch->name,
           kind);
}
