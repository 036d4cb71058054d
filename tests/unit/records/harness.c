#include "tests/unit/records/harness.h"

#include <stdlib.h>

#include "worker/formats/avro/schema.h"

static schema_lookup find(void *context, const schema_key *id, const avro_tree **schema, rejection *why) {
    *schema = context;
    switch (id->kind == SCHEMA_KEY_GUID ? id->guid[15] : id->number) {
    case 1:
        return LOOKUP_AVRO;
    case 2:
        return LOOKUP_JSON;
    case 3:
        return LOOKUP_WAITING;
    default:
        reject(why, REJECT_UNKNOWN_SCHEMA, "no such schema");
        return LOOKUP_REJECTED;
    }
}

void append_json(buffer *out, const char *text) {
    for (; *text; text++) {
        buffer_append(out, *text == '\'' ? "\"" : text, 1);
    }
}

bool beyond_jansson(const json_error_t *fault) {
    return json_error_code(fault) == json_error_numeric_overflow ||
           json_error_code(fault) == json_error_null_byte_in_key;
}

static bool set_up(harness *test, const char *schema, const char *const *settings, failure *error) {
    static const option_table *const tables[] = {&record_options, NULL};
    test->config = config_new(tables, error);
    for (; settings && *settings; settings++) {
        char *key = strndup(*settings, strcspn(*settings, "="));
        const bool set = config_set(test->config, key, strchr(*settings, '=') + 1, error);
        free(key);
        if (!set) {
            return false;
        }
    }
    if (schema && strchr(schema, '"')) {
        buffer_print(&test->line, schema);
    } else if (schema) {
        append_json(&test->line, schema);
    }
    test->schema = schema ? avro_tree_parse((ht_string){test->line.data, test->line.length}, error) : NULL;
    if ((schema && !test->schema) || !config_finish(test->config, error)) {
        return false;
    }
    test->settings = config_settings(test->config, &record_options);
    test->source = (schema_source){find, test->schema};
    test->reader = record_reader_new(test->settings, schema ? &test->source : NULL, error);
    test->writer = result_writer_new(test->settings, OUTPUT_JSON, "m@0", NO_SCHEMA_ID, error);
    return test->reader && test->writer;
}

harness *harness_new(const char *schema, const char *const *settings) {
    harness *test = calloc(1, sizeof *test);
    failure error;
    if (!set_up(test, schema, settings, &error)) {
        fail_msg("%s", error.message);
    }
    return test;
}

void harness_free(harness *test) {
    passthrough_free(test->input.passthrough);
    record_reader_free(test->reader);
    result_writer_free(test->writer);
    avro_tree_free(test->schema);
    config_free(test->config);
    buffer_free(&test->message);
    buffer_free(&test->line);
    free(test);
}

failure refusal_of(const char *const *settings) {
    harness *test = calloc(1, sizeof *test);
    failure error = {0};
    assert_false(set_up(test, NULL, settings, &error));
    assert_int_equal(error.status, STATUS_USAGE);
    harness_free(test);
    return error;
}

record_status harness_read(harness *test, record_message message) {
    passthrough_free(test->input.passthrough);
    buffer_free(&test->message);
    test->message.data = malloc(message.value.length ? message.value.length : 1);
    if (message.value.length) {
        memcpy(test->message.data, message.value.data, message.value.length);
    }
    message.value.data = test->message.data;
    return record_read(test->reader, &message, &test->input);
}

static void show(buffer *line, const char *before, ht_string text) {
    buffer_print(line, before);
    for (size_t i = 0; text.data && i < text.length; i++) {
        buffer_append(line, text.data[i] ? &text.data[i] : "@", 1);
    }
}

const char *outcome(harness *test, record_message message) {
    const record_status status = harness_read(test, message);
    const input_record *out = &test->input;
    if (status != RECORD_READY && status != RECORD_REJECTED && status != RECORD_DELETED) {
        return status == RECORD_SKIPPED ? "skipped" : status == RECORD_WAITING ? "waiting" : "no memory";
    }
    buffer *line = &test->line;
    buffer_clear(line);
    show(line, out->id.data ? "#" : "-", out->id);
    buffer_print(line, status == RECORD_DELETED ? " deleted" : "");
    if (status == RECORD_REJECTED) {
        buffer_printf(line, " %s: %s", reject_name(out->why.code), out->why.message);
        return buffer_text(line);
    }
    for (size_t field = 0; field < out->passthrough->field_count; field++) {
        show(line, " ", out->passthrough->fields[field]);
        buffer_put(line, '=');
        for (size_t i = field; i < (out->record.tokens ? out->record.part_count : field + 1); i++) {
            show(line, i > field ? "|" : "", out->record.parts[i]);
        }
    }
    for (size_t i = 0; i < out->passthrough->copied_count; i++) {
        show(line, " +", out->passthrough->copied[i].path);
        show(line, "=", out->passthrough->copied[i].value);
    }
    return buffer_text(line);
}

static bool matches(const char *pattern, const char *text) {
    if (*pattern == '*') {
        return matches(pattern + 1, text) || (*text && matches(pattern, text + 1));
    }
    return *pattern == *text && (!*text || matches(pattern + 1, text + 1));
}

void check_outcome(harness *test, record_message message, const char *wanted, const char *file, int line) {
    const char *got = outcome(test, message);
    if (!matches(wanted, got)) {
        fail_msg("%s:%d:\n  wanted %s\n  got    %s", file, line, wanted, got);
    }
}
