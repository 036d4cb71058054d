#include "worker/formats/registry/apicurio.h"

#include <stdio.h>
#include <stdlib.h>

#include "worker/base/json.h"
#include "worker/formats/registry/confluent.h"

static const char *member_or(const json_t *object, const char *name, const char *fallback) {
    const char *text = json_string_member(object, name);
    return text ? text : fallback;
}

static bool is_json_schema(const json_t *schema) {
    return json_object_get(schema, "$schema") || strcmp(member_or(schema, "type", ""), "object") == 0;
}

/* The reply is the schema itself, so one that is not JSON is Protobuf. */
static registry_status add_content(schema_fetch *fetch, const char *path) {
    registry_reply reply;
    registry_status status = schema_fetch_get(fetch, path, &reply);
    if (reply.status == 200 && !reply.body) {
        schema_fetch_set_unsupported(fetch, "Protobuf");
        status = REGISTRY_OK;
    } else if (status == REGISTRY_OK && is_json_schema(reply.body)) {
        fetch->schema.outcome = LOOKUP_JSON;
    } else if (status == REGISTRY_OK) {
        char *text = json_dumps(reply.body, JSON_ENCODE_ANY);
        status = text ? schema_fetch_add(fetch, (ht_string){text, strlen(text)}) : registry_no_memory(fetch->error);
        free(text);
    }
    json_decref(reply.body);
    return status;
}

static registry_status add_artifact(schema_fetch *fetch, const char *path, long *http_status);

static registry_status add_reference(schema_fetch *fetch, const json_t *reference) {
    buffer text = {0};
    buffer_print(&text, "/groups/");
    append_url_escaped(&text, member_or(reference, "groupId", "default"));
    buffer_print(&text, "/artifacts/");
    append_url_escaped(&text, member_or(reference, "artifactId", ""));
    buffer_print(&text, "/versions/");
    append_url_escaped(&text, member_or(reference, "version", ""));
    const char *path = buffer_text(&text);
    registry_status status = REGISTRY_OK;
    if (text.failed) {
        status = registry_no_memory(fetch->error);
    } else if (schema_fetch_is_new(fetch, path)) {
        status = add_artifact(fetch, path, &(long){0});
    }
    buffer_free(&text);
    return status;
}

/* `http_status` is that of the first request, which shows whether the artifact exists. */
static registry_status add_artifact(schema_fetch *fetch, const char *path, long *http_status) {
    char *references_path;
    if (asprintf(&references_path, "%s/references", path) < 0) {
        return registry_no_memory(fetch->error);
    }
    registry_reply references;
    registry_status status = schema_fetch_get(fetch, references_path, &references);
    *http_status = references.status;
    for (size_t i = 0; status == REGISTRY_OK && fetch->schema.outcome == LOOKUP_AVRO; i++) {
        if (i == json_array_size(references.body)) {
            status = add_content(fetch, path);
            break;
        }
        status = add_reference(fetch, json_array_get(references.body, i));
    }
    json_decref(references.body);
    free(references_path);
    return status;
}

registry_status apicurio_fetch(schema_fetch *fetch, const schema_key *id) {
    const registry_call *confluent = fetch->call;
    const char *compatible = strstr(confluent->url, "/ccompat/");
    if (!compatible) {
        fetch->schema.outcome = LOOKUP_REJECTED;
        reject(&fetch->schema.why, REJECT_UNKNOWN_SCHEMA,
               "the record names schema %s as Apicurio's serializer does, and registry.url is not Apicurio's",
               fetch->name);
        return REGISTRY_OK;
    }
    char *url, path[64];
    if (asprintf(&url, "%.*s/registry/v2", (int)(compatible - confluent->url), confluent->url) < 0) {
        return registry_no_memory(fetch->error);
    }
    snprintf(path, sizeof path, "/ids/%s/%s", id->kind == SCHEMA_KEY_APICURIO_GLOBAL_ID ? "globalIds" : "contentIds",
             fetch->name);
    registry_call native = *confluent;
    native.url = url;
    long http_status = 0;
    fetch->call = &native;
    registry_status status = add_artifact(fetch, path, &http_status);
    fetch->call = confluent;
    free(url);
    /* A wrong URL gives a 404 too. */
    if (http_status == 404) {
        status = confluent_check(confluent, fetch->error);
        schema_fetch_set_absent(fetch);
    }
    return status;
}
