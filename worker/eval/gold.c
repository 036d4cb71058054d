#include "worker/eval/gold.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "worker/base/sanitize.h"
#include "worker/config/value.h"

enum { MAX_TYPES = 1024 };

static const char *const UNIT_NAMES[] = {"code points", "bytes", "UTF-16 units"};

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
    return *index < scheme->types.count || string_list_add(&scheme->types, type, strlen(type)) || fail_memory(error);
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

/* A place in one field, in both bytes and the record's unit. Labels come roughly in order, so it moves little. */
typedef struct {
    uint32_t field;
    size_t byte;
    json_int_t units;
} cursor;

static bool starts_character(ht_string text, size_t byte) {
    return byte == text.length || ((unsigned char)text.data[byte] & 0xC0U) != 0x80;
}

static int units_at(ht_string text, size_t byte, ht_offsets unit) {
    if (unit == HT_OFFSETS_UTF8) {
        return 1;
    }
    return starts_character(text, byte) + (unit == HT_OFFSETS_UTF16 && (unsigned char)text.data[byte] >= 0xF0);
}

/* False if the offset is past the end, or within a character. */
static bool seek(cursor *at, const ht_record *record, uint32_t field, json_int_t offset, uint32_t *byte) {
    const ht_string text = record->parts[field];
    *at = at->field == field ? *at : (cursor){.field = field};
    while (at->units > offset) {
        at->units -= units_at(text, --at->byte, record->offsets);
    }
    while (at->byte < text.length && (at->units < offset || !starts_character(text, at->byte))) {
        at->units += units_at(text, at->byte++, record->offsets);
    }
    *byte = (uint32_t)at->byte;
    return at->units == offset;
}

typedef struct {
    const ht_record *record;
    const record_passthrough *passthrough;
    cursor at;
} labelled;

static bool find_field(const labelled *source, const json_t *entity, uint32_t *field, failure *error) {
    const char *name = json_string_value(json_object_get(entity, "field"));
    const size_t count = source->passthrough->field_count;
    if (count < 2) {
        *field = 0;
        return source->record->part_count > 0 || fail(error, "the record has no text");
    }
    for (*field = 0; name && *field < count; ++*field) {
        const ht_string known = source->passthrough->fields[*field];
        if (known.length == strlen(name) && memcmp(known.data, name, known.length) == 0) {
            return true;
        }
    }
    return fail(error, "the record has several fields of text, so it needs \"field\" to name one of them");
}

/* 3.0 will do: it is how a table with a gap in it saves 3. */
static bool read_whole(const json_t *entity, const char *key, json_int_t *out) {
    const json_t *number = json_object_get(entity, key);
    const double value = json_number_value(number);
    *out = fabs(value) <= UINT32_MAX ? (json_int_t)value : 0;
    return json_is_number(number) && (double)*out == value;
}

static bool read_place(labelled *source, const json_t *entity, span *out, failure *error) {
    json_int_t start, end;
    const ht_record *record = source->record;
    if (!read_whole(entity, "start", &start) || !read_whole(entity, "end", &end)) {
        return fail(error, "it needs whole numbers as \"start\" and \"end\"");
    }
    if (start < 0 || end <= start) {
        return fail(error, "%lld to %lld is no span; \"start\" counts from 0, and \"end\" is exclusive", start, end);
    }
    if (record->tokens) {
        *out = (span){.start = (uint32_t)start, .end = (uint32_t)end};
        return (size_t)end <= record->part_count ||
               fail(error, "it ends at %lld, but there are %zu tokens; where a record has tokens, labels count them",
                    end, record->part_count);
    }
    return find_field(source, entity, &out->field, error) &&
           ((seek(&source->at, record, out->field, start, &out->start) &&
             seek(&source->at, record, out->field, end, &out->end)) ||
            fail(error, "%lld to %lld does not fit the text, counted in %s; --offsets names another unit", start, end,
                 UNIT_NAMES[record->offsets]));
}

static bool read_entity(gold_record *out, labelled *source, const json_t *entity, label_scheme *scheme,
                        failure *error) {
    const char *type = json_string_value(json_object_get(entity, "type"));
    span found = {0};
    if (!type) {
        return fail(error, "it must be an object with \"start\", \"end\" and a string as \"type\"");
    }
    if (!read_place(source, entity, &found, error)) {
        return false;
    }
    type = renamed(scheme, type);
    if (scheme->only->count && find(scheme->only, type) == scheme->only->count) {
        return true;
    }
    return label_index(scheme, type, &found.type, error) && (ht_array_push(&out->spans, found) || fail_memory(error));
}

bool gold_read(gold_record *out, ht_string json, const ht_record *record, const record_passthrough *passthrough,
               label_scheme *scheme, failure *error) {
    *out = (gold_record){0};
    uint32_t start = 0;
    for (size_t i = 0; record->tokens && i < record->part_count; i++) {
        if (!ht_array_push(&out->token_starts, start)) {
            return fail_memory(error);
        }
        start += (uint32_t)record->parts[i].length + 1;
    }
    json_error_t cause;
    json_t *root = json_loadb(json.data, json.length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &cause);
    const json_t *entities = json_object_get(root, "entities");
    bool ok =
        (root || fail(error, "it is not JSON: %s", cause.text)) &&
        (json_is_array(entities) || fail(error, "it has no list \"entities\"; one with none needs an empty list"));
    labelled source = {.record = record, .passthrough = passthrough};
    for (size_t i = 0; ok && i < json_array_size(entities); i++) {
        ok = read_entity(out, &source, json_array_get(entities, i), scheme, error) ||
             fail_within(error, "entities[%zu]", i);
    }
    json_decref(root);
    spans_tidy(&out->spans);
    return ok;
}

void gold_free(gold_record *gold) {
    free(gold->spans.items);
    free(gold->token_starts.items);
}

static uint32_t token_at(const gold_record *gold, uint32_t byte) {
    size_t low = 0, high = gold->token_starts.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(gold->token_starts.items[middle] <= byte ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

span gold_place(const gold_record *gold, uint32_t field, uint32_t byte_start, uint32_t byte_end) {
    if (!gold->token_starts.count) {
        return (span){.field = field, .start = byte_start, .end = byte_end};
    }
    return (span){.start = token_at(gold, byte_start), .end = token_at(gold, byte_end - 1) + 1};
}
