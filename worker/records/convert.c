#include "worker/records/convert.h"

#include <stdlib.h>

#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/schema.h"
#include "worker/formats/avro/writer.h"
#include "worker/formats/framing.h"
#include "worker/formats/render.h"

/* A result may be far larger and a little deeper than the record that it came from. */
enum { MAX_RESULT_BYTES = 1 << 30, RESULT_DEPTH = 3 };

struct record_converter {
    record_settings for_lines, for_messages;
    record_reader *lines;
    message_reader *messages;
    bool writes_avro;
    uint64_t fingerprint;
    value_tree record;
    buffer out;
};

static bool reads_sentence_schema(const record_settings *settings) {
    const bool own_paths = strcmp(settings->id, "id") != 0 || settings->text.count != 1 ||
                           strcmp(settings->text.items[0], "text") != 0 ||
                           (*settings->tokens && strcmp(settings->tokens, "tokens") != 0);
    return !own_paths && !settings->where.count && !settings->copy.count && !settings->merge;
}

record_converter *converter_new(const record_settings *settings, const schema_source *schemas, failure *error) {
    record_converter *converter = calloc(1, sizeof *converter);
    if (!converter) {
        fail_memory(error);
        return NULL;
    }
    const input_format format = settings->input_format;
    converter->writes_avro = (format == INPUT_AUTO || format == INPUT_AVRO) && reads_sentence_schema(settings);
    converter->for_lines = converter->for_messages = *settings;
    converter->for_lines.input_format = format == INPUT_TEXT ? INPUT_TEXT : INPUT_JSON;
    converter->for_messages.max_bytes = MAX_RESULT_BYTES;
    converter->for_messages.max_depth += RESULT_DEPTH;
    converter->lines = record_reader_new(&converter->for_lines, NULL, error);
    converter->messages = converter->lines ? message_reader_new(&converter->for_messages, schemas, error) : NULL;
    avro_tree *schema = converter->messages ? avro_tree_parse(string_of(sentence_schema), error) : NULL;
    if (!schema) {
        converter_free(converter);
        return NULL;
    }
    converter->fingerprint = avro_tree_fingerprint(schema);
    avro_tree_free(schema);
    return converter;
}

void converter_free(record_converter *converter) {
    if (converter) {
        record_reader_free(converter->lines);
        message_reader_free(converter->messages);
        value_tree_free(&converter->record);
        buffer_free(&converter->out);
        free(converter);
    }
}

bool converter_writes_avro(const record_converter *converter) {
    return converter->writes_avro;
}

static void put_sentence(buffer *out, ht_string id, const ht_record *record) {
    put_optional_string(out, id);
    put_long(out, record->tokens);
    if (record->tokens) {
        put_count(out, record->part_count);
        for (size_t i = 0; i < record->part_count; i++) {
            put_string(out, record->parts[i]);
        }
        put_end(out);
    }
    put_optional_string(out, !record->tokens && record->part_count ? record->parts[0] : (ht_string){0});
}

static record_status hand_over(const buffer *written, converted_record *out) {
    out->bytes = (ht_string){written->data, written->length};
    return written->failed ? RECORD_NO_MEMORY : RECORD_READY;
}

record_status convert_to_input(record_converter *converter, ht_string line, int64_t schema_id, converted_record *out) {
    input_record decoded;
    const record_status status = record_read(converter->lines, &(record_message){.value = line}, &decoded);
    const bool listed = status == RECORD_READY && decoded.passthrough->field_count &&
                        memchr(decoded.passthrough->fields[0].data, '[', decoded.passthrough->fields[0].length);
    passthrough_free(decoded.passthrough);
    out->id = decoded.id;
    out->bytes = line;
    if (status == RECORD_REJECTED) {
        out->why = decoded.why;
    }
    if (status != RECORD_READY && status != RECORD_SKIPPED) {
        return status;
    }
    /* The schema's text is one string, so a list of them stays JSON. */
    if (!converter->writes_avro || listed) {
        if (converter->for_messages.input_format == INPUT_AVRO) {
            reject(&out->why, REJECT_UNSUPPORTED_FORMAT,
                   "the only Avro that headtail writes has the fields id, tokens and text, and this record needs "
                   "others: set input.format to \"auto\" or \"json\"");
            return RECORD_REJECTED;
        }
        return RECORD_READY;
    }
    const avro_frame frame = avro_frame_for(schema_id, converter->fingerprint);
    scratch_clear(&converter->out);
    buffer_append(&converter->out, frame.bytes, frame.length);
    put_sentence(&converter->out, decoded.id, &decoded.record);
    return hand_over(&converter->out, out);
}

record_status convert_to_json(record_converter *converter, const record_message *message, converted_record *out) {
    out->id = out->bytes = (ht_string){0};
    const record_status status = message_read(converter->messages, message, INPUT_AUTO, &converter->record, &out->why);
    if (status != RECORD_READY) {
        return status;
    }
    scratch_clear(&converter->out);
    const size_t limit = render_limit(converter->for_lines.max_bytes + message->value.length);
    if (!render_json(&converter->out, value_tree_root(&converter->record), limit)) {
        reject(&out->why, REJECT_TOO_LARGE, "as JSON the record is over eight times input.max_bytes");
        return RECORD_REJECTED;
    }
    return hand_over(&converter->out, out);
}
