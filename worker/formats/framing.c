#include "worker/formats/framing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "worker/files/source.h"
#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/reader.h"
#include "worker/formats/avro/writer.h"
#include "worker/formats/foreign.h"
#include "worker/formats/json/reader.h"

enum { MAX_SCHEMA_BYTES = 16 << 20, LIKELY_IDS = 1 << 24 };

/* The schemas that a fingerprint can name. When one in schemas/ changes, its old text has to stay in this list. */
enum { OWN_SCHEMA, SENTENCE_SCHEMA, ENTITIES_SCHEMA, LOCAL_SCHEMAS };

struct message_reader {
    record_limits limits;
    const schema_source *schemas;
    avro_tree *local[LOCAL_SCHEMAS];
    bool used_registry;
};

/* One message on its way. */
typedef struct {
    message_reader *reader;
    ht_string bytes;
    input_format format;
    value_tree *record;
    rejection *why;
    bool waiting;
} reading;

static avro_tree *load_schema(const char *path, failure *error) {
    buffer text = {0};
    avro_tree *tree = source_read_all(path, MAX_SCHEMA_BYTES, &text, error)
                          ? avro_tree_parse((ht_string){buffer_text(&text), text.length}, error)
                          : NULL;
    buffer_free(&text);
    if (!tree) {
        fail_within(error, "input.schema: cannot read an Avro schema from %s", path);
        error->status = STATUS_USAGE;
    }
    return tree;
}

message_reader *message_reader_new(const record_settings *settings, const schema_source *schemas, failure *error) {
    message_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    reader->limits = (record_limits){settings->max_bytes, settings->max_depth};
    reader->schemas = schemas;
    reader->local[SENTENCE_SCHEMA] = avro_tree_parse(string_of(sentence_schema), error);
    reader->local[ENTITIES_SCHEMA] = avro_tree_parse(string_of(entities_schema), error);
    const bool has_own = settings->schema_file && *settings->schema_file;
    reader->local[OWN_SCHEMA] = has_own ? load_schema(settings->schema_file, error) : NULL;
    if (!reader->local[SENTENCE_SCHEMA] || !reader->local[ENTITIES_SCHEMA] || (has_own && !reader->local[OWN_SCHEMA])) {
        message_reader_free(reader);
        return NULL;
    }
    return reader;
}

void message_reader_free(message_reader *reader) {
    for (size_t i = 0; reader && i < LOCAL_SCHEMAS; i++) {
        avro_tree_free(reader->local[i]);
    }
    free(reader);
}

static bool read_json(const reading *in, size_t start) {
    return json_read(in->record, in->bytes, start, in->reader->limits.max_depth, in->why);
}

static bool read_avro(const reading *in, const avro_tree *schema, size_t start) {
    return avro_read_tree(in->record, schema, in->bytes, start, in->reader->limits, in->why);
}

static bool starts_json(ht_string bytes, size_t start, const char *openings) {
    start = json_start(bytes, start);
    return start < bytes.length && bytes.data[start] && strchr(openings, bytes.data[start]);
}

static bool has_confluent_frame(ht_string bytes) {
    return bytes.length >= CONFLUENT_FRAME_BYTES && bytes.data[0] == 0;
}

static schema_key confluent_id(ht_string frame) {
    const unsigned char *bytes = (const unsigned char *)frame.data;
    return (schema_key){.number = (uint32_t)bytes[1] << 24U | bytes[2] << 16U | bytes[3] << 8U | bytes[4]};
}

static bool read_by_registry(reading *in, const schema_key *id, size_t start) {
    const schema_source *schemas = in->reader->schemas;
    const avro_tree *schema = NULL;
    value_tree_clear(in->record);
    in->reader->used_registry = true;
    switch (schemas->find(schemas->context, id, &schema, in->why)) {
    case LOOKUP_AVRO:
        return read_avro(in, schema, start);
    case LOOKUP_JSON:
        return in->format == INPUT_AVRO
                   ? reject(in->why, REJECT_INVALID_AVRO, "the record has a JSON Schema, and input.format is \"avro\"")
                   : read_json(in, start);
    case LOOKUP_WAITING:
        in->waiting = true;
        return false;
    default:
        return false;
    }
}

static bool read_by_header(reading *in, ht_string header) {
    schema_key id = {.is_guid = true};
    if (header.length == CONFLUENT_FRAME_BYTES && header.data[0] == 0) {
        id = confluent_id(header);
    } else if (header.length > sizeof id.guid && header.data[0] == 1) {
        memcpy(id.guid, header.data + 1, sizeof id.guid);
    } else {
        return reject(in->why, REJECT_UNKNOWN_SCHEMA, "the header " SCHEMA_ID_HEADER " holds no schema id or GUID");
    }
    return read_by_registry(in, &id, 0);
}

static bool read_confluent(reading *in) {
    const schema_key id = confluent_id(in->bytes);
    if (in->reader->schemas) {
        return read_by_registry(in, &id, CONFLUENT_FRAME_BYTES);
    }
    if (in->format == INPUT_AUTO && starts_json(in->bytes, CONFLUENT_FRAME_BYTES, "{")) {
        return read_json(in, CONFLUENT_FRAME_BYTES);
    }
    const avro_tree *own = in->reader->local[OWN_SCHEMA];
    if (!own) {
        return reject(in->why, REJECT_UNKNOWN_SCHEMA,
                      "the record names schema %" PRIu32 " of a registry: set registry.url", id.number);
    }
    /* If it is not framed either, the fault to report is the one that it has as bare Avro. */
    return read_avro(in, own, CONFLUENT_FRAME_BYTES) || read_avro(in, own, 0);
}

static bool read_single_object(const reading *in) {
    if (in->bytes.length < SINGLE_OBJECT_FRAME_BYTES) {
        return reject(in->why, REJECT_CUT_SHORT, "the Avro is cut short: it ends inside its schema's fingerprint");
    }
    uint64_t fingerprint = 0;
    for (size_t i = SINGLE_OBJECT_FRAME_BYTES - 1; i >= 2; i--) {
        fingerprint = fingerprint << 8U | (unsigned char)in->bytes.data[i];
    }
    for (size_t i = 0; i < LOCAL_SCHEMAS; i++) {
        if (in->reader->local[i] && avro_tree_fingerprint(in->reader->local[i]) == fingerprint) {
            return read_avro(in, in->reader->local[i], SINGLE_OBJECT_FRAME_BYTES);
        }
    }
    return reject(in->why, REJECT_UNKNOWN_SCHEMA,
                  "no known Avro schema has the record's fingerprint, %016" PRIx64
                  ": set input.schema to the file of the schema that wrote it",
                  fingerprint);
}

static bool reject_unframed(const reading *in, ht_string header) {
    if (header.data) {
        return reject(in->why, REJECT_UNKNOWN_SCHEMA,
                      "the header " SCHEMA_ID_HEADER " names a schema of a registry: set registry.url");
    }
    if (!in->bytes.length) {
        return reject(in->why, REJECT_UNKNOWN_FORMAT, "the record is empty, which is neither JSON nor Avro");
    }
    if (!in->bytes.data[0]) {
        return reject(in->why, REJECT_CUT_SHORT, "the record is cut short: it ends inside its schema's id");
    }
    if (in->format == INPUT_AVRO) {
        return reject(in->why, REJECT_INVALID_AVRO,
                      "the record is not Avro that names its schema: check input.format, or set input.schema");
    }
    return reject(in->why, REJECT_UNKNOWN_FORMAT,
                  "the record is not JSON, and not Avro that names its schema: for plain text set input.format = "
                  "\"text\", and for bare Avro set input.schema");
}

static bool read_unframed(const reading *in, ht_string header) {
    if (in->format == INPUT_AUTO && starts_json(in->bytes, 0, "{[")) {
        return read_json(in, 0);
    }
    /* With input.schema, `why` already says why the record is not bare Avro. */
    return !in->reader->local[OWN_SCHEMA] && reject_unframed(in, header);
}

static bool read_detected(reading *in, ht_string header) {
    if (header.data && in->reader->schemas) {
        return read_by_header(in, header);
    }
    const avro_tree *own = in->reader->local[OWN_SCHEMA];
    const bool single_object = in->bytes.length >= 2 && !memcmp(in->bytes.data, SINGLE_OBJECT_MARKER, 2);
    if (single_object) {
        /* Bare Avro can start with the marker too, but the fault to report is the frame's. */
        rejection unused;
        reading bare = *in;
        bare.why = &unused;
        return read_single_object(in) || (own && read_avro(&bare, own, 0));
    }
    /* Bare Avro can start as Confluent's frame does, so it is tried first. */
    if (own && read_avro(in, own, 0)) {
        return true;
    }
    if (has_confluent_frame(in->bytes) && (own || !header.data)) {
        return read_confluent(in);
    }
    return read_unframed(in, header);
}

static bool read_any(reading *in, ht_string header) {
    if (in->bytes.length > in->reader->limits.max_bytes) {
        return reject(in->why, REJECT_TOO_LARGE, "the record has more than the %zu bytes that input.max_bytes allows",
                      in->reader->limits.max_bytes);
    }
    if (in->format == INPUT_TEXT) {
        return value_tree_add(
            in->record, (ht_string){0},
            (value_node){.kind = VALUE_BYTES, .data = in->bytes.data, .length = (uint32_t)in->bytes.length});
    }
    const bool read = in->format == INPUT_JSON
                          ? read_json(in, has_confluent_frame(in->bytes) ? CONFLUENT_FRAME_BYTES : 0)
                          : read_detected(in, header);
    if (!read && !in->reader->used_registry && reject_foreign(in->bytes, in->why)) {
        value_tree_clear(in->record);
    }
    return read;
}

static record_status status_of(const reading *in, bool read) {
    return value_tree_failed(in->record) ? RECORD_NO_MEMORY
           : read                        ? RECORD_READY
           : in->waiting                 ? RECORD_WAITING
                                         : RECORD_REJECTED;
}

record_status message_read(message_reader *reader, const record_message *message, input_format format,
                           value_tree *record, rejection *why) {
    reading in = {.reader = reader,
                  .bytes = message->value.data ? message->value : string_of(""),
                  .format = format,
                  .record = record,
                  .why = why};
    value_tree_clear(record);
    reader->used_registry = false;
    return status_of(&in, read_any(&in, message->schema_header));
}

record_status message_read_key(message_reader *reader, ht_string key, value_tree *record) {
    if (!reader->used_registry || !has_confluent_frame(key) || key.length > reader->limits.max_bytes) {
        return RECORD_REJECTED;
    }
    rejection ignored;
    reading in = {.reader = reader, .bytes = key, .record = record, .why = &ignored};
    const schema_key id = confluent_id(key);
    /* Binary keys can start with a zero too. Most of them are told by an id that no registry has reached. */
    return status_of(&in, id.number && id.number < LIKELY_IDS && read_by_registry(&in, &id, CONFLUENT_FRAME_BYTES));
}
