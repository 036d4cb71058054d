#include "worker/records/record_reader.h"

#include <stdlib.h>

#include "worker/base/source.h"
#include "worker/base/unicode.h"
#include "worker/formats/avro/schema.h"
#include "worker/formats/framing/message_reader.h"
#include "worker/records/picker.h"

enum { MAX_SCHEMA_BYTES = 16 << 20 };

struct record_reader {
    const record_settings *settings;
    avro_tree *own_schema;
    message_reader *messages;
    value_tree value, key;
    field_picker picker;

    /* Of the record in hand. */
    value_node wrapper[2]; /* For a record that is only a string: {"text": ...}. */
    int64_t timestamp;
};

static bool load_own_schema(record_reader *reader, failure *error) {
    const char *path = reader->settings->schema_file;
    if (!path || !*path) {
        return true;
    }
    buffer text = {0};
    if (source_read_all(path, MAX_SCHEMA_BYTES, &text, error)) {
        reader->own_schema = avro_tree_parse(string_in(&text), error);
    }
    buffer_free(&text);
    if (!reader->own_schema) {
        fail_within(error, "input.schema: cannot read an Avro schema from %s", path);
        error->status = STATUS_USAGE;
        return false;
    }
    return true;
}

record_reader *record_reader_new(const record_settings *settings, const schema_source *schemas, failure *error) {
    record_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    reader->settings = settings;
    if (!picker_init(&reader->picker, settings, error) || !load_own_schema(reader, error)) {
        goto failed;
    }
    reader->messages = message_reader_new(record_settings_limits(settings), reader->own_schema, schemas, error);
    if (!reader->messages) {
        goto failed;
    }
    return reader;

failed:
    record_reader_free(reader);
    return NULL;
}

void record_reader_free(record_reader *reader) {
    if (!reader) {
        return;
    }
    picker_destroy(&reader->picker);
    message_reader_free(reader->messages);
    avro_tree_free(reader->own_schema);
    value_tree_free(&reader->value);
    value_tree_free(&reader->key);
    free(reader);
}

void record_reader_set_monitor(record_reader *reader, path_monitor *monitor) {
    reader->picker.monitor = monitor;
}

void record_reader_clear(record_reader *reader) {
    picker_start(&reader->picker, NULL, NULL);
    value_tree_clear(&reader->value);
}

const value_node *record_reader_root(const record_reader *reader) {
    return value_tree_root(&reader->value);
}

/* A key of one field, such as a table's primary key, stands for that field. A binary key is no id. */
static record_status id_from_key(record_reader *reader, const record_message *message, ht_string *id) {
    const ht_string key = message->key;
    const record_status status = message_read_key(reader->messages, message, &reader->key);
    if (status == RECORD_READY) {
        const value_node *root = value_tree_root(&reader->key);
        *id = picker_render_id(&reader->picker, root->kind == VALUE_OBJECT && root->span == 2 ? root + 1 : root);
    } else if (!memchr(key.data, 0, key.length) && utf8_valid_length(key) == key.length) {
        *id = key;
    }
    return status == RECORD_REJECTED ? RECORD_READY : status;
}

/* A tombstone has one key, so a deletion needs exactly one id, or else its message's key. */
static bool check_deletion(const record_message *message, const value_node *id, size_t id_count, rejection *why) {
    if (id && id->kind == VALUE_ARRAY && id->span > 2) {
        id_count = 2;
    }
    if (id_count > 1) {
        return reject(why, REJECT_WRONG_TYPE,
                      "the record meets input.delete_where and has several ids: send one record for each, as `headtail "
                      "produce` does with an input.record such as DeleteCitation.PMID");
    }
    if (!id && !message->key.data) {
        return reject(why, REJECT_MISSING_FIELD,
                      "the record meets input.delete_where, but has neither an id (input.id) nor a key");
    }
    return true;
}

/* Of a record that was read without a fault, and whose root has members. */
static record_status pick_fields(record_reader *reader, const record_message *message, input_record *out) {
    field_picker *picker = &reader->picker;
    const record_selection *selection = &picker->selection;
    const bool wrapped = picker->root == reader->wrapper;
    size_t id_count = 0;
    const value_node *id = wrapped ? NULL : pick_first(picker, selection->id, &id_count, true);
    if (id) {
        out->id = picker_render_id(picker, id);
    }
    /* A deletion often lacks the fields that input.where asks for, so it comes first. */
    const bool deleted = selection->delete_where.count && picker_meets_all(picker, selection->delete_where);
    if (!deleted && !picker_meets_all(picker, selection->where)) {
        return RECORD_SKIPPED;
    }
    if (id && !picker_check_unicode(picker, id, string_of("the id"))) {
        return RECORD_REJECTED;
    }
    /* Its tombstone keeps the input's timestamp. With an old one, compaction could drop it before it is read. */
    if (deleted) {
        return check_deletion(message, id, id_count, &out->why) ? RECORD_DELETED : RECORD_REJECTED;
    }
    const bool has_text = wrapped ? pick_string(picker, &reader->wrapper[1]) : pick_text(picker);
    if (!has_text || !pick_copies(picker) || !pick_timestamp(picker, &reader->timestamp)) {
        return RECORD_REJECTED;
    }
    return RECORD_READY;
}

static record_status read_value(record_reader *reader, const record_message *message, input_record *out) {
    field_picker *picker = &reader->picker;
    const record_status status = message_read(reader->messages, message, record_settings_topic_format(reader->settings),
                                              &reader->value, &out->why);
    const value_node *root = value_tree_root(&reader->value);
    picker->root = root;
    if (status == RECORD_REJECTED && root && value_has_members(root)) {
        size_t count;
        const value_node *id = pick_first(picker, picker->selection.id, &count, false);
        if (id) {
            out->id = picker_render_id(picker, id);
        }
    }
    if (status != RECORD_READY || !root) {
        return status;
    }
    if (root->kind == VALUE_BYTES) {
        reader->wrapper[0] = (value_node){.kind = VALUE_OBJECT, .span = 2};
        reader->wrapper[1] = *root;
        reader->wrapper[1].name = "text";
        reader->wrapper[1].name_length = sizeof "text" - 1;
        picker->root = reader->wrapper;
    }
    if (!value_has_members(picker->root)) {
        reject(&out->why, REJECT_WRONG_TYPE, "the record is %s, not an object with fields", value_kind_name(root));
        return RECORD_REJECTED;
    }
    return pick_fields(reader, message, out);
}

static record_status read_value_and_key(record_reader *reader, const record_message *message, input_record *out) {
    const record_status status = read_value(reader, message, out);
    const bool needs_id = status == RECORD_READY || status == RECORD_DELETED || status == RECORD_REJECTED;
    if (!needs_id || out->id.data || !message->key.data) {
        return status;
    }
    const record_status key_status = id_from_key(reader, message, &out->id);
    return key_status == RECORD_READY || status == RECORD_REJECTED ? status : key_status;
}

/* The content of an XML element and an HTML file are markup, whatever input.markup says. */
static ht_markup markup_of(const record_reader *reader, const record_message *message) {
    const record_settings *settings = reader->settings;
    const input_format format = message->format == INPUT_AUTO ? settings->input_format : message->format;
    const bool marked_up = format == INPUT_HTML || reader->picker.root->kind == VALUE_ELEMENT;
    return marked_up && settings->markup == HT_MARKUP_NONE ? HT_MARKUP_HTML : settings->markup;
}

record_status record_read(record_reader *reader, const record_message *message, input_record *out) {
    field_picker *picker = &reader->picker;
    picker_start(picker, message->value.data, &out->why);
    reader->timestamp = 0;
    out->record = (ht_record){0};
    out->passthrough = NULL;
    out->id = (ht_string){0};

    const record_status status = read_value_and_key(reader, message, out);
    out->misses = (const path_miss *)picker->buffers[PICKED_MISSES].data;
    out->miss_count = picker->buffers[PICKED_MISSES].length / sizeof(path_miss);
    if (picker_out_of_memory(picker)) {
        return RECORD_NO_MEMORY;
    }
    if (status != RECORD_READY && status != RECORD_DELETED) {
        return status;
    }
    out->record = (ht_record){.parts = (const ht_string *)picker->buffers[PICKED_PARTS].data,
                              .part_count = picker->buffers[PICKED_PARTS].length / sizeof(ht_string),
                              .tokens = picker->tokens,
                              .offsets = reader->settings->offsets,
                              .markup = markup_of(reader, message),
                              .newlines = reader->settings->newlines};
    out->passthrough = picker_passthrough(picker, out->id, reader->timestamp);
    return out->passthrough ? status : RECORD_NO_MEMORY;
}
