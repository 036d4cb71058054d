#include "worker/formats/registry/confluent.h"

#include "worker/base/json.h"

/* Registries differ. Confluent's says 40403, and so does Karapace, also for a schema that the user may not read.
 * Apicurio says 40401 with legacy ids. Redpanda with ACLs says 403, which a user who may do nothing at all gets too:
 * a request that needs no ACL tells those two apart. */
static bool means_no_such_schema(const registry_call *call, const registry_reply *reply) {
    if (reply->error_code == NO_SUCH_SCHEMA || reply->error_code == NO_SUCH_SUBJECT) {
        return true;
    }
    if (reply->status != 403 || reply->error_code == NOT_AUTHORIZED) {
        return false;
    }
    registry_reply types;
    const registry_status status = registry_request(call, "/schemas/types", NULL, &types, &(failure){0});
    json_decref(types.body);
    return status == REGISTRY_OK;
}

static registry_status add_schema(schema_fetch *fetch, const char *path, const json_t *entry);

static registry_status fetch_reference(schema_fetch *fetch, const char *path) {
    registry_reply reply;
    registry_status status = schema_fetch_get(fetch, path, &reply);
    if (status == REGISTRY_OK) {
        status = add_schema(fetch, path, reply.body);
    } else {
        fail_within(fetch->error, "cannot fetch what schema %s refers to", fetch->name);
    }
    json_decref(reply.body);
    return status;
}

static registry_status add_reference(schema_fetch *fetch, const json_t *reference) {
    const char *subject = json_string_member(reference, "subject");
    const json_int_t version = json_integer_value(json_object_get(reference, "version"));
    buffer text = {0};
    buffer_print(&text, "/subjects/");
    append_url_escaped(&text, subject ? subject : "");
    /* A version that was deleted softly still describes the records that were written with it. */
    buffer_printf(&text, "/versions/%" JSON_INTEGER_FORMAT "?deleted=true", version);
    const char *path = buffer_text(&text);
    registry_status status = REGISTRY_OK;
    if (text.failed) {
        status = registry_no_memory(fetch->error);
    } else if (schema_fetch_is_new(fetch, path)) {
        status = fetch_reference(fetch, path);
    }
    buffer_free(&text);
    return status;
}

static registry_status add_schema(schema_fetch *fetch, const char *path, const json_t *entry) {
    const json_t *text = json_object_get(entry, "schema"), *references = json_object_get(entry, "references");
    if (!json_is_string(text)) {
        return not_a_registry(fetch->call, path, fetch->error);
    }
    for (size_t i = 0; i < json_array_size(references); i++) {
        const registry_status status = add_reference(fetch, json_array_get(references, i));
        if (status != REGISTRY_OK || fetch->schema.outcome == LOOKUP_REJECTED) {
            return status;
        }
    }
    return schema_fetch_add(fetch, (ht_string){json_string_value(text), json_string_length(text)});
}

static registry_status take_schema(schema_fetch *fetch, const char *path, const json_t *entry) {
    const char *kind = json_string_member(entry, "schemaType");
    if (!kind || strcmp(kind, "AVRO") == 0) {
        return add_schema(fetch, path, entry);
    }
    if (strcmp(kind, "JSON") == 0) {
        fetch->schema.outcome = LOOKUP_JSON;
    } else {
        schema_fetch_set_unsupported(fetch, strcmp(kind, "PROTOBUF") == 0 ? "Protobuf" : "of an unknown kind");
    }
    return REGISTRY_OK;
}

/* Sets `absent` if the registry knows no schema at that path. */
static registry_status fetch_path(schema_fetch *fetch, const schema_key *id, const char *path, bool *absent) {
    registry_reply reply;
    registry_status status = schema_fetch_get(fetch, path, &reply);
    *absent = status != REGISTRY_OK && means_no_such_schema(fetch->call, &reply);
    if (status == REGISTRY_OK) {
        status = take_schema(fetch, path, reply.body);
    } else if (*absent) {
        status = REGISTRY_OK;
    } else if (id->kind == SCHEMA_KEY_GUID && reply.status == 404) {
        status = confluent_check(fetch->call, fetch->error);
        fetch->schema.outcome = LOOKUP_REJECTED;
        reject(&fetch->schema.why, REJECT_UNKNOWN_SCHEMA, "the record names schema %s, and the registry has no GUIDs",
               fetch->name);
    }
    json_decref(reply.body);
    return status;
}

static registry_status fetch_under(schema_fetch *fetch, const schema_key *id, const char *subject, bool *absent) {
    buffer text = {0};
    buffer_printf(&text, "/schemas/%s/%s", id->kind == SCHEMA_KEY_GUID ? "guids" : "ids", fetch->name);
    if (*subject) {
        buffer_print(&text, "?subject=");
        append_url_escaped(&text, subject);
    }
    const char *path = buffer_text(&text);
    const registry_status status = text.failed ? registry_no_memory(fetch->error) : fetch_path(fetch, id, path, absent);
    buffer_free(&text);
    return status;
}

registry_status confluent_fetch(schema_fetch *fetch, const schema_key *id) {
    /* Ids are signed. Asked for a larger one, a registry answers as it would at a wrong URL. */
    if (id->number > INT32_MAX) {
        fetch->schema.outcome = LOOKUP_REJECTED;
        reject(&fetch->schema.why, REJECT_UNKNOWN_SCHEMA, "the registry has no schema %s", fetch->name);
        return REGISTRY_OK;
    }
    bool absent = false;
    registry_status status = fetch_under(fetch, id, id->subject, &absent);
    /* Producers may name their subjects otherwise, and a registry may look only under the one that it is given. */
    if (absent && *id->subject) {
        status = fetch_under(fetch, id, "", &absent);
    }
    if (absent) {
        schema_fetch_set_absent(fetch);
    }
    return status;
}

/* Asks as a fetch would, which needs no rights beyond the worker's: "no such schema" is a registry's answer too. */
registry_status confluent_check(const registry_call *call, failure *error) {
    static const char path[] = "/schemas/ids/2147483647";
    registry_reply reply;
    registry_status status = registry_request(call, path, NULL, &reply, error);
    if (means_no_such_schema(call, &reply)) {
        status = REGISTRY_OK;
    } else if (status == REGISTRY_OK && !json_string_member(reply.body, "schema")) {
        status = not_a_registry(call, path, error);
    }
    json_decref(reply.body);
    return status;
}
