#include "worker/eval/gold.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "worker/config/value.h"
#include "worker/formats/json/reader.h"

enum { MAX_TYPES = 1024, MAX_DEPTH = 1000, LONGEST_NUMBER = 63 };

static size_t find(const string_list *list, const char *text) {
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index], text) != 0) {
        index++;
    }
    return index;
}

bool label_index(label_scheme *scheme, const char *type, uint32_t *index, failure *error) {
    *index = (uint32_t)find(&scheme->types, type);
    if (*index == MAX_TYPES) {
        return fail(error, "there are more than %d types", MAX_TYPES);
    }
    if (*index == scheme->types.count && !string_list_add(&scheme->types, type, strlen(type))) {
        return fail_memory(error);
    }
    return true;
}

static const char *renamed(const label_scheme *scheme, const char *type) {
    for (size_t i = 0; i < scheme->renames.count; i++) {
        const char *rule = scheme->renames.items[i];
        if (strncmp(rule, type, strlen(type)) == 0 && rule[strlen(type)] == '=') {
            return rule + strlen(type) + 1;
        }
    }
    return type;
}

typedef struct {
    const ht_record *record;
    const record_passthrough *passthrough;
    label_scheme *scheme;
    text_cursor cursor;
    buffer type;
} label_reader;

static const value_node *member(const value_node *object, const char *name) {
    return object->kind == VALUE_OBJECT ? value_member(object, (ht_string){name, strlen(name)}) : NULL;
}

/* Its `data` is NULL if the member is missing, or is no string. */
static ht_string string_member(const value_node *object, const char *name) {
    const value_node *found = member(object, name);
    return found && found->kind == VALUE_STRING ? value_bytes(found) : (ht_string){0};
}

static bool find_field(const label_reader *reader, const value_node *entity, uint32_t *field, failure *error) {
    *field = 0;
    if (reader->record->part_count == 0) {
        return fail(error, "the record has no text");
    }
    if (reader->passthrough->field_count < 2) {
        return true;
    }
    const ht_string name = string_member(entity, "field");
    for (; name.data && *field < reader->passthrough->field_count; ++*field) {
        if (strings_equal(reader->passthrough->fields[*field], name)) {
            return true;
        }
    }
    return fail(error, "the record has several fields of text, so it needs \"field\" to name one of them");
}

/* 3.0 will do: it is how a table with a gap in it saves 3. */
static bool read_whole(const value_node *entity, const char *key, int64_t *out) {
    const value_node *number = member(entity, key);
    if (!number || number->kind != VALUE_NUMBER || number->length > LONGEST_NUMBER) {
        return false;
    }
    char digits[LONGEST_NUMBER + 1] = "";
    memcpy(digits, number->data, number->length);
    const double value = strtod(digits, NULL);
    *out = fabs(value) <= UINT32_MAX ? (int64_t)value : 0;
    return (double)*out == value;
}

static bool read_label(const label_reader *reader, const value_node *entity, written_label *label, failure *error) {
    *label = (written_label){.text = string_member(entity, "text")};
    if (!read_whole(entity, "start", &label->start) || !read_whole(entity, "end", &label->end)) {
        return fail(error, "it needs whole numbers as \"start\" and \"end\"");
    }
    if (label->start < 0 || label->end <= label->start) {
        return fail(error, "%" PRId64 " to %" PRId64 " is no span; \"start\" counts from 0, and \"end\" is exclusive",
                    label->start, label->end);
    }
    if (reader->record->tokens) {
        return true;
    }
    return find_field(reader, entity, &label->field, error);
}

static bool place_label(label_reader *reader, written_label label, span *out, failure *error) {
    const ht_record *record = reader->record;
    *out = (span){.field = label.field, .start = (uint32_t)label.start, .end = (uint32_t)label.end};
    if (record->tokens) {
        if ((size_t)label.end > record->part_count) {
            return fail(
                error, "it ends at %" PRId64 ", but there are %zu tokens; where a record has tokens, labels count them",
                label.end, record->part_count);
        }
        return true;
    }
    const ht_string text = record->parts[label.field];
    if (!text_cursor_seek(&reader->cursor, text, record->offsets, label.start, &out->start) ||
        !text_cursor_seek(&reader->cursor, text, record->offsets, label.end, &out->end)) {
        return fail(error,
                    "%" PRId64 " to %" PRId64 " does not fit the text, counted in %s; --offsets names another unit",
                    label.start, label.end, offset_unit_in_words(record->offsets));
    }
    return true;
}

static bool is_missing(const value_node *value) {
    return !value || value->kind == VALUE_NULL;
}

static bool read_ids(gold_record *out, const value_node *ids, span *found, failure *error) {
    found->first_id = (uint32_t)out->ids.count;
    found->id_count = 0;
    if (is_missing(ids)) {
        return true;
    }
    if (ids->kind != VALUE_ARRAY) {
        return fail(error, "\"ids\" must be a list of strings");
    }
    for (const value_node *id = ids + 1; id < value_after(ids); id = value_after(id)) {
        if (id->kind != VALUE_STRING) {
            return fail(error, "\"ids\" must be a list of strings");
        }
        if (!string_list_add(&out->ids, value_bytes(id).data, value_bytes(id).length)) {
            return fail_memory(error);
        }
        found->id_count++;
    }
    return true;
}

static bool read_abbreviations(gold_record *out, const value_node *pairs, failure *error) {
    if (is_missing(pairs)) {
        return true;
    }
    if (pairs->kind != VALUE_ARRAY) {
        return fail(error, "\"abbreviations\" must be a list");
    }
    out->has_abbreviations = true;
    for (const value_node *pair = pairs + 1; pair < value_after(pairs); pair = value_after(pair)) {
        const ht_string short_form = string_member(pair, "short"), long_form = string_member(pair, "long");
        if (!short_form.data || !long_form.data) {
            return fail(error, "each of \"abbreviations\" needs strings as \"short\" and \"long\"");
        }
        if (!string_list_add(&out->abbreviations, short_form.data, short_form.length) ||
            !string_list_add(&out->abbreviations, long_form.data, long_form.length)) {
            return fail_memory(error);
        }
    }
    return true;
}

static bool read_entity(gold_record *out, label_reader *reader, const value_node *entity, failure *error) {
    label_scheme *scheme = reader->scheme;
    const ht_string written_type = string_member(entity, "type");
    if (!written_type.data) {
        return fail(error, "it must be an object with \"start\", \"end\" and a string as \"type\"");
    }
    written_label label;
    span found;
    if (!read_label(reader, entity, &label, error) || !place_label(reader, label, &found, error)) {
        return false;
    }
    label_check_add(&scheme->check, reader->record, label);
    if (scheme->links && !read_ids(out, member(entity, "ids"), &found, error)) {
        return false;
    }

    buffer_clear(&reader->type);
    buffer_append(&reader->type, written_type.data, written_type.length);
    const char *type = renamed(scheme, buffer_text(&reader->type));
    if (scheme->only->count && find(scheme->only, type) == scheme->only->count) {
        return true;
    }
    if (!label_index(scheme, type, &found.type, error)) {
        return false;
    }
    if (reader->type.failed || !array_push(&out->spans, found)) {
        return fail_memory(error);
    }
    return true;
}

static bool read_entities(gold_record *out, label_reader *reader, value_tree *tree, ht_string json, failure *error) {
    rejection why;
    const bool parsed = json_read(tree, json, 0, MAX_DEPTH, &why);
    if (value_tree_failed(tree)) {
        return fail_memory(error);
    }
    if (!parsed) {
        return fail(error, "it is not JSON: %s", why.message);
    }
    const value_node *entities = member(value_tree_root(tree), "entities");
    const value_node *abbreviations = member(value_tree_root(tree), "abbreviations");
    if (reader->scheme->links && !entities && abbreviations) {
        return read_abbreviations(out, abbreviations, error);
    }
    if (!entities || entities->kind != VALUE_ARRAY) {
        return fail(error, "it has no list \"entities\"; one with none needs an empty list");
    }
    size_t index = 0;
    for (const value_node *item = entities + 1; item < value_after(entities); item = value_after(item)) {
        if (!read_entity(out, reader, item, error)) {
            return fail_within(error, "entities[%zu]", index);
        }
        index++;
    }
    if (reader->scheme->links) {
        return read_abbreviations(out, abbreviations, error);
    }
    return true;
}

bool gold_read(gold_record *out, ht_string json, const ht_record *record, const record_passthrough *passthrough,
               label_scheme *scheme, failure *error) {
    *out = (gold_record){0};
    uint32_t start = 0;
    for (size_t i = 0; record->tokens && i < record->part_count; i++) {
        if (!array_push(&out->token_starts, start)) {
            return fail_memory(error);
        }
        start += (uint32_t)record->parts[i].length + 1;
    }
    label_check_start_record(&scheme->check);
    label_reader reader = {.record = record, .passthrough = passthrough, .scheme = scheme};
    value_tree tree = {0};
    const bool ok = read_entities(out, &reader, &tree, json, error);
    value_tree_free(&tree);
    buffer_free(&reader.type);
    spans_tidy(&out->spans);
    return ok;
}

void gold_free(gold_record *gold) {
    free(gold->spans.items);
    string_list_free(&gold->ids);
    string_list_free(&gold->abbreviations);
    free(gold->token_starts.items);
}

static uint32_t token_at(const gold_record *gold, uint32_t byte) {
    size_t low = 0, high = gold->token_starts.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (gold->token_starts.items[middle] <= byte) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return (uint32_t)low;
}

span gold_place(const gold_record *gold, uint32_t field, uint32_t byte_start, uint32_t byte_end) {
    if (!gold->token_starts.count) {
        return (span){.field = field, .start = byte_start, .end = byte_end};
    }
    return (span){.start = token_at(gold, byte_start), .end = token_at(gold, byte_end - 1) + 1};
}
