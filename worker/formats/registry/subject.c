#include "worker/formats/registry/subject.h"

#include <stdlib.h>
#include <time.h>

#include "worker/base/json.h"
#include "worker/formats/avro/schema.h"
#include "worker/formats/value_tree.h"

typedef struct {
    const registry_call *call;
    buffer subject, path;
    char *body;
    uint64_t fingerprint;
    int64_t id; /* -1 until it is known. */
    failure *error;
} subject_search;

static bool has_id(subject_search *search, const json_t *entry) {
    const json_t *id = json_object_get(entry, "id");
    const bool valid = json_is_integer(id) && json_integer_value(id) >= 0 && json_integer_value(id) <= INT32_MAX;
    search->id = valid ? json_integer_value(id) : -1;
    return valid;
}

/* `tail` follows the subject's path. */
static registry_status ask(subject_search *search, const char *tail, const char *body, registry_reply *reply) {
    buffer_clear(&search->path);
    buffer_print(&search->path, "/subjects/");
    append_url_escaped(&search->path, buffer_text(&search->subject));
    buffer_print(&search->path, tail);
    *reply = (registry_reply){0};
    return search->path.failed ? registry_no_memory(search->error)
                               : registry_request(search->call, buffer_text(&search->path), body, reply, search->error);
}

static registry_status post_schema(subject_search *search, const char *tail, registry_reply *reply) {
    registry_status status = ask(search, tail, search->body, reply);
    if (status == REGISTRY_OK && !has_id(search, reply->body)) {
        status = not_a_registry(search->call, buffer_text(&search->path), search->error);
    }
    json_decref(reply->body);
    return status;
}

static bool is_absent(const registry_reply *reply) {
    return reply->error_code >= NO_SUCH_SUBJECT && reply->error_code <= NO_SUCH_SCHEMA;
}

static registry_status compare_version(subject_search *search, json_int_t version) {
    char tail[40];
    snprintf(tail, sizeof tail, "/versions/%" JSON_INTEGER_FORMAT, version);
    registry_reply reply;
    const registry_status status = ask(search, tail, NULL, &reply);
    const char *text = json_string_member(reply.body, "schema");
    failure ignored;
    avro_tree *tree = text ? avro_tree_parse(string_of(text), &ignored) : NULL;
    if (tree && avro_tree_fingerprint(tree) == search->fingerprint) {
        has_id(search, reply.body);
    }
    avro_tree_free(tree);
    json_decref(reply.body);
    return is_absent(&reply) ? REGISTRY_OK : status;
}

/* A registry's own look-up may compare texts, and whoever registered the schema may have reformatted it. */
static registry_status find_equivalent(subject_search *search) {
    registry_reply reply;
    registry_status status = ask(search, "/versions", NULL, &reply);
    for (size_t i = json_array_size(reply.body); i-- && status == REGISTRY_OK && search->id < 0;) {
        status = compare_version(search, json_integer_value(json_array_get(reply.body, i)));
    }
    json_decref(reply.body);
    if (search->id < 0 && (status == REGISTRY_OK || is_absent(&reply))) {
        fail(search->error,
             "the subject %s lacks headtail's schema, and registry.register is off: register it there from schemas/, "
             "or check registry.subject",
             buffer_text(&search->subject));
        return REGISTRY_REFUSED;
    }
    return status;
}

static registry_status register_schema(subject_search *search) {
    enum { CONFLICT_RETRIES = 3 };
    registry_reply reply;
    registry_status status = post_schema(search, "/versions", &reply);
    /* Workers that start together race to create the subject, and Apicurio tells the losers of a conflict. */
    for (int i = 0; i < CONFLICT_RETRIES && reply.status == 409; i++) {
        nanosleep(&(struct timespec){.tv_nsec = 250000000}, NULL);
        status = post_schema(search, "/versions", &reply);
    }
    if (reply.status == 409) {
        fail(search->error,
             "the subject %s has a schema that headtail's is not compatible with: write to another topic, or set "
             "registry.subject",
             buffer_text(&search->subject));
    } else if (status == REGISTRY_REFUSED) {
        fail_within(search->error, "cannot register a schema under the subject %s (see registry.register)",
                    buffer_text(&search->subject));
    }
    return status;
}

/* It looks before it registers, so that credentials which may only read are enough once the schema is there. */
static registry_status find_or_register(subject_search *search, bool read_only) {
    registry_reply reply;
    const registry_status status = post_schema(search, "", &reply);
    const bool may_register = search->call->settings->may_register;
    /* A proxy that forbids registering may well forbid every POST. */
    if (!may_register && (is_absent(&reply) || reply.status == 403 || reply.status == 405)) {
        return find_equivalent(search);
    }
    if (!is_absent(&reply)) {
        return status;
    }
    return read_only ? REGISTRY_OK : register_schema(search);
}

registry_status subject_schema_id(const registry_call *call, const char *topic, const char *schema, bool read_only,
                                  int64_t *id, failure *error) {
    avro_tree *tree = avro_tree_parse(string_of(schema), error);
    if (!tree) {
        return REGISTRY_REFUSED;
    }
    subject_search search = {.call = call, .fingerprint = avro_tree_fingerprint(tree), .id = -1, .error = error};
    const subject_strategy strategy = call->settings->subject;
    if (strategy != SUBJECT_RECORD) {
        buffer_printf(&search.subject, "%s-", topic);
    }
    buffer_print(&search.subject, strategy == SUBJECT_TOPIC ? "value" : avro_tree_root(tree)->name);
    avro_tree_free(tree);
    json_t *request = json_pack("{ss}", "schema", schema);
    search.body = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    const registry_status status =
        search.subject.failed || !search.body ? registry_no_memory(error) : find_or_register(&search, read_only);
    *id = search.id;
    buffer_free(&search.subject);
    buffer_free(&search.path);
    free(search.body);
    return status;
}
