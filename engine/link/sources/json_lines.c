/* A user's entries, one object a line: {"id", "name", "type", "synonyms"}. */
#include "engine/link/sources/source.h"

#include <jansson.h>
#include <stdio.h>

/* Empty for anything but a string. */
static ht_string string_of(const json_t *value) {
    return ht_string_of(json_is_string(value) ? json_string_value(value) : "");
}

static bool is_blank(ht_string text) {
    return strspn(text.data, " \t\r\n") == text.length;
}

static bool is_missing(const json_t *value) {
    return !value || json_is_null(value);
}

static void read_synonyms(ht_source *source, const json_t *synonyms) {
    if (json_is_string(synonyms)) {
        ht_builder_names(source->builder, string_of(synonyms), '|', HT_RANK_SYNONYM);
    } else if (!is_missing(synonyms) && !json_is_array(synonyms)) {
        ht_source_fail(source, "\"synonyms\" must be a list of strings");
    }
    for (size_t i = 0; i < json_array_size(synonyms); i++) {
        const json_t *synonym = json_array_get(synonyms, i);
        if (!json_is_string(synonym)) {
            ht_source_fail(source, "\"synonyms\" must be a list of strings");
        }
        ht_builder_name(source->builder, string_of(synonym), HT_RANK_SYNONYM);
    }
}

static void read_entry(ht_source *source, const json_t *entry) {
    const json_t *given_id = json_object_get(entry, "id"), *type = json_object_get(entry, "type");
    ht_string id = string_of(given_id), name = string_of(json_object_get(entry, "name"));
    char digits[24];
    if (json_is_integer(given_id)) {
        snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(given_id));
        id = ht_string_of(digits);
    }
    if (!json_is_object(entry)) {
        ht_source_fail(source, "the line must be one object, not a list");
    } else if (is_blank(id) || is_blank(name)) {
        ht_source_fail(source, "the entry needs a string as \"%s\"", is_blank(id) ? "id" : "name");
    } else if (!is_missing(type) && !json_is_string(type)) {
        ht_source_fail(source, "\"type\" must be a string");
    } else {
        ht_builder_entry(source->builder, "", id, name, string_of(type));
        read_synonyms(source, json_object_get(entry, "synonyms"));
    }
}

void ht_read_json_lines(ht_source *source) {
    do {
        json_error_t cause;
        json_t *entry = json_loadb(source->line.data, source->line.length, JSON_REJECT_DUPLICATES, &cause);
        if (entry) {
            read_entry(source, entry);
        } else {
            ht_source_fail(source, "each line must be one JSON object: %s", cause.text);
        }
        json_decref(entry);
    } while (ht_source_next_filled_line(source));
}
