#include "worker/records/convert.h"

#include <stdlib.h>

#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/writer.h"
#include "worker/formats/framing/message_reader.h"
#include "worker/formats/render.h"
#include "worker/records/selection.h"

/* A result may be far larger and a little deeper than the record that it came from. */
enum { MAX_RESULT_BYTES = 1 << 30, RESULT_DEPTH = 3 };

struct record_converter {
    const record_settings *settings;
    input_format topic_format;
    record_selection selection;
    record_reader *inputs;
    avro_output *sentences; /* NULL unless the settings read schemas/sentence.avsc. */
    message_reader *results;
    value_tree result;
    buffer out;
};

static bool is_only(const string_list *paths, const char *path) {
    return paths->count == 1 && strcmp(paths->items[0], path) == 0;
}

static bool reads_sentence_schema(const record_settings *settings) {
    if (!is_only(&settings->id, "id") || !is_only(&settings->text, "text")) {
        return false;
    }
    if (*settings->tokens && strcmp(settings->tokens, "tokens") != 0) {
        return false;
    }
    return !settings->where.count && !settings->delete_where.count && !settings->date.count && !settings->copy.count &&
           !settings->merge;
}

record_converter *converter_new(const record_settings *settings, const schema_source *schemas, failure *error) {
    record_converter *converter = malloc(sizeof *converter);
    if (!converter) {
        fail_memory(error);
        return NULL;
    }
    const input_format format = record_settings_topic_format(settings);
    *converter = (record_converter){.settings = settings, .topic_format = format};
    if (!selection_parse(&converter->selection, settings, error)) {
        goto failed;
    }
    converter->inputs = record_reader_new(settings, NULL, error);
    if (!converter->inputs) {
        goto failed;
    }
    const record_limits limits = {MAX_RESULT_BYTES, settings->max_depth + RESULT_DEPTH};
    converter->results = message_reader_new(limits, NULL, schemas, error);
    if (!converter->results) {
        goto failed;
    }
    if ((format == INPUT_AUTO || format == INPUT_AVRO) && reads_sentence_schema(settings)) {
        converter->sentences = avro_output_new(sentence_schema, error);
        if (!converter->sentences) {
            goto failed;
        }
    }
    return converter;

failed:
    converter_free(converter);
    return NULL;
}

void converter_free(record_converter *converter) {
    if (!converter) {
        return;
    }
    selection_free(&converter->selection);
    record_reader_free(converter->inputs);
    avro_output_free(converter->sentences);
    message_reader_free(converter->results);
    value_tree_free(&converter->result);
    buffer_free(&converter->out);
    free(converter);
}

void converter_set_monitor(record_converter *converter, path_monitor *monitor) {
    record_reader_set_monitor(converter->inputs, monitor);
}

bool converter_writes_avro(const record_converter *converter) {
    return converter->sentences != NULL;
}

static record_status hand_over(const buffer *written, converted_record *out) {
    out->bytes = string_in(written);
    return written->failed ? RECORD_NO_MEMORY : RECORD_READY;
}

static record_status refuse(converted_record *out, reject_code code, const char *message) {
    reject(&out->why, code, "%s", message);
    return RECORD_REJECTED;
}

static record_status write_json(record_converter *converter, const value_node *root, size_t bytes,
                                converted_record *out) {
    if (!render_json(&converter->out, root, render_limit(converter->settings->max_bytes + bytes))) {
        return refuse(out, REJECT_TOO_LARGE, "as JSON the record is over eight times input.max_bytes");
    }
    return hand_over(&converter->out, out);
}

static record_status write_sentence(record_converter *converter, const input_record *input, int64_t schema_id,
                                    converted_record *out) {
    const ht_record *record = &input->record;
    const avro_place sentence = avro_write_start(converter->sentences);
    avro_put_string(avro_field(sentence, "id"), input->id);
    if (record->tokens) {
        const avro_place tokens = avro_not_null(avro_field(sentence, "tokens"));
        for (size_t i = 0; i < record->part_count; i++) {
            avro_put_string(avro_add_item(tokens), record->parts[i]);
        }
        avro_put_null(avro_field(sentence, "text"));
    } else {
        avro_put_null(avro_field(sentence, "tokens"));
        avro_put_string(avro_field(sentence, "text"), record->part_count ? record->parts[0] : (ht_string){0});
    }
    if (!avro_write_finish(converter->sentences, schema_id, &converter->out)) {
        return RECORD_NO_MEMORY;
    }
    return hand_over(&converter->out, out);
}

/* Plain text, as a JSON record that has it where input.text looks first. */
static record_status write_text(record_converter *converter, ht_string text, converted_record *out) {
    if (!converter->selection.text.count) {
        return refuse(out, REJECT_MISSING_FIELD, "the record is plain text, and input.text is empty");
    }
    const ht_string name = path_flat_name(converter->selection.text.items->path);
    const value_node object[] = {
        {.kind = VALUE_OBJECT, .span = 2},
        {.kind = VALUE_STRING,
         .span = 1,
         .name = name.data,
         .name_length = name.length,
         .data = text.data,
         .length = text.length},
    };
    return write_json(converter, object, text.length, out);
}

/* The schema's text is one string, so it cannot hold a list of them, nor tell XML from plain text. */
static bool fits_sentence_schema(const input_record *input, input_format format) {
    const record_passthrough *passthrough = input->passthrough;
    if (format == INPUT_XML || !passthrough) {
        return false;
    }
    return !passthrough->field_count || !memchr(passthrough->fields[0].data, '[', passthrough->fields[0].length);
}

static record_status write_input(record_converter *converter, const record_message *record, const input_record *input,
                                 int64_t schema_id, converted_record *out) {
    const input_format topic = converter->topic_format;
    out->bytes = record->value;
    if (topic == INPUT_TEXT || (record->format == INPUT_XML && (topic == INPUT_AUTO || topic == INPUT_XML))) {
        return RECORD_READY;
    }
    if (record->format == INPUT_XML || topic == INPUT_XML) {
        return refuse(
            out, REJECT_UNSUPPORTED_FORMAT,
            "`run` would not read this record, as only one of it and input.format is XML: set input.format to "
            "\"auto\"");
    }
    if (converter->sentences && fits_sentence_schema(input, record->format)) {
        return write_sentence(converter, input, schema_id, out);
    }
    if (topic == INPUT_AVRO) {
        return refuse(out, REJECT_UNSUPPORTED_FORMAT,
                      "the only Avro that headtail writes has the fields id, tokens and text, and this record needs "
                      "others: set input.format to \"auto\" or \"json\"");
    }
    const value_node *root = record_reader_root(converter->inputs);
    if (root->kind == VALUE_BYTES) {
        return write_text(converter, value_bytes(root), out);
    }
    if (record->schema) {
        return write_json(converter, root, record->value.length, out);
    }
    return RECORD_READY;
}

record_status convert_to_input(record_converter *converter, const record_message *record, int64_t schema_id,
                               converted_record *out) {
    record_message message = *record;
    if (converter->topic_format == INPUT_TEXT && !record->schema) {
        message.format = INPUT_TEXT;
    }
    input_record input;
    record_status status = record_read(converter->inputs, &message, &input);
    out->id = input.id;
    scratch_clear(&converter->out);
    if (status == RECORD_REJECTED) {
        out->why = input.why;
    } else if (converter->topic_format == INPUT_TEXT && record->schema) {
        status = refuse(out, REJECT_UNSUPPORTED_FORMAT, "the record is Avro, and input.format is \"text\"");
    } else if (status != RECORD_NO_MEMORY) {
        status = write_input(converter, &message, &input, schema_id, out);
    }
    passthrough_free(input.passthrough);
    return status;
}

record_status convert_to_json(record_converter *converter, const record_message *message, converted_record *out) {
    out->id = out->bytes = (ht_string){0};
    const record_status status = message_read(converter->results, message, INPUT_AUTO, &converter->result, &out->why);
    if (status != RECORD_READY) {
        return status;
    }
    scratch_clear(&converter->out);
    return write_json(converter, value_tree_root(&converter->result), message->value.length, out);
}
