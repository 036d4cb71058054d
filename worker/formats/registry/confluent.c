#include "worker/formats/registry/fetch.h"

#include <inttypes.h>
#include <stdio.h>

#include "worker/base/clock.h"
#include "worker/formats/avro/schema.h"
#include "worker/formats/value_tree.h"

enum { MAX_REFERENCES = 1000 };

static const char *string_member(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

typedef struct {
    const registry_call *call;
    double seconds; /* For each request, since a schema may refer to many. */
    char name[40];  /* The id or GUID. */
    json_t *seen;   /* The references' paths. */
    fetched_schema *schema;
    failure *error;
} fetch;

static registry_status add_schema(fetch *job, const char *path, const json_t *entry);

static registry_status add_reference(fetch *job, const json_t *reference) {
    const char *subject = string_member(reference, "subject");
    const json_int_t version = json_integer_value(json_object_get(reference, "version"));
    buffer text = {0};
    add_subject_path(&text, subject ? subject : "");
    buffer_printf(&text, "/versions/%" JSON_INTEGER_FORMAT, version);
    /* A version that was deleted softly still describes the records that were written with it. */
    buffer_print(&text, "?deleted=true");
    const char *path = buffer_text(&text);
    registry_status status = REGISTRY_OK;
    if (json_object_size(job->seen) >= MAX_REFERENCES) {
        job->schema->outcome = LOOKUP_REJECTED;
        reject(&job->schema->why, REJECT_UNKNOWN_SCHEMA, "schema %s refers to more than %d others", job->name,
               MAX_REFERENCES);
    } else if (!json_object_get(job->seen, path)) {
        registry_call call = *job->call;
        call.deadline = clock_seconds() + job->seconds;
        registry_reply reply = {0};
        status = text.failed || json_object_set_new(job->seen, path, json_true())
                     ? registry_no_memory(job->error)
                     : registry_request(&call, path, NULL, &reply, job->error);
        if (status == REGISTRY_OK) {
            status = add_schema(job, path, reply.body);
        } else {
            fail_within(job->error, "cannot fetch what schema %s refers to", job->name);
        }
        json_decref(reply.body);
    }
    buffer_free(&text);
    return status;
}

static registry_status add_schema(fetch *job, const char *path, const json_t *entry) {
    const json_t *text = json_object_get(entry, "schema"), *references = json_object_get(entry, "references");
    if (!json_is_string(text)) {
        return not_a_registry(job->call, path, job->error);
    }
    for (size_t i = 0; i < json_array_size(references); i++) {
        const registry_status status = add_reference(job, json_array_get(references, i));
        if (status != REGISTRY_OK || job->schema->outcome == LOOKUP_REJECTED) {
            return status;
        }
    }
    if (avro_tree_add(job->schema->tree, (ht_string){json_string_value(text), json_string_length(text)}, job->error)) {
        return REGISTRY_OK;
    }
    if (job->error->status != STATUS_USAGE) {
        return REGISTRY_UNAVAILABLE;
    }
    job->schema->outcome = LOOKUP_REJECTED;
    reject(&job->schema->why, REJECT_UNKNOWN_SCHEMA, "schema %s is not a valid Avro schema: %s", job->name,
           job->error->message);
    return REGISTRY_OK;
}

static registry_status take_schema(fetch *job, const char *path, const json_t *entry) {
    const char *kind = string_member(entry, "schemaType");
    if (kind && !strcmp(kind, "JSON")) {
        job->schema->outcome = LOOKUP_JSON;
        return REGISTRY_OK;
    }
    if (kind && strcmp(kind, "AVRO") != 0) {
        job->schema->outcome = LOOKUP_REJECTED;
        reject(&job->schema->why, REJECT_UNSUPPORTED_FORMAT,
               "schema %s is %s, which headtail does not read: it takes Avro records, JSON and UTF-8 text", job->name,
               strcmp(kind, "PROTOBUF") != 0 ? "of an unknown kind" : "Protobuf");
        return REGISTRY_OK;
    }
    job->schema->outcome = LOOKUP_AVRO;
    job->schema->tree = avro_tree_new();
    job->seen = json_object();
    return job->schema->tree && job->seen ? add_schema(job, path, entry) : registry_no_memory(job->error);
}

static void name_schema(const schema_key *id, char *name, size_t capacity) {
    if (!id->is_guid) {
        snprintf(name, capacity, "%" PRIu32, id->number);
        return;
    }
    for (size_t i = 0, length = 0; i < sizeof id->guid; i++) {
        const bool dash = i == 4 || i == 6 || i == 8 || i == 10;
        length += (size_t)snprintf(name + length, capacity - length, "%s%02x", dash ? "-" : "", id->guid[i]);
    }
}

registry_status fetch_schema(const registry_call *call, const schema_key *id, fetched_schema *schema, failure *error) {
    fetch job = {.call = call, .seconds = call->deadline - clock_seconds(), .schema = schema, .error = error};
    *schema = (fetched_schema){.outcome = LOOKUP_REJECTED};
    name_schema(id, job.name, sizeof job.name);
    char path[64];
    snprintf(path, sizeof path, "/schemas/%s/%s", id->is_guid ? "guids" : "ids", job.name);
    /* Ids are signed. Asked for a larger one, a registry answers as it would at a wrong URL, and the partition stalls.
     */
    const bool possible = id->is_guid || id->number <= INT32_MAX;
    registry_reply reply = {0};
    registry_status status = possible ? registry_request(call, path, NULL, &reply, error) : REGISTRY_REFUSED;
    if (status == REGISTRY_OK) {
        status = take_schema(&job, path, reply.body);
    } else if (!possible || reply.error_code == NO_SUCH_SCHEMA) {
        reject(&schema->why, REJECT_UNKNOWN_SCHEMA, "the registry has no schema %s", job.name);
        status = REGISTRY_OK;
    } else if (id->is_guid && reply.status == 404 && (status = fetch_check(call, error)) == REGISTRY_OK) {
        reject(&schema->why, REJECT_UNKNOWN_SCHEMA, "the record names schema %s, and the registry has no GUIDs",
               job.name);
    }
    if (status != REGISTRY_OK || schema->outcome != LOOKUP_AVRO) {
        avro_tree_free(schema->tree);
        schema->tree = NULL;
    }
    json_decref(job.seen);
    json_decref(reply.body);
    return status;
}

/* Asks as a fetch would, which needs no rights beyond the worker's: "no such schema" is a registry's answer too. */
registry_status fetch_check(const registry_call *call, failure *error) {
    static const char path[] = "/schemas/ids/2147483647";
    registry_reply reply;
    registry_status status = registry_request(call, path, NULL, &reply, error);
    if (reply.error_code == NO_SUCH_SCHEMA) {
        status = REGISTRY_OK;
    } else if (status == REGISTRY_OK && !string_member(reply.body, "schema")) {
        status = not_a_registry(call, path, error);
    }
    json_decref(reply.body);
    return status;
}
