#include "worker/formats/framing/message_reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/frame.h"
#include "worker/formats/avro/reader.h"
#include "worker/formats/framing/foreign.h"
#include "worker/formats/json/reader.h"
#include "worker/formats/xml/reader.h"

enum { LIKELY_IDS = 1 << 24 };

/* The schemas that a fingerprint can name. When one in schemas/ changes, its old text has to stay in this list. */
static const char *const builtin_schemas[] = {sentence_schema, entities_schema, linked_entities_schema};
enum { BUILTIN_COUNT = sizeof builtin_schemas / sizeof *builtin_schemas };

struct message_reader {
    record_limits limits;
    const schema_source *schemas;
    const avro_tree *own_schema;
    avro_tree *builtin[BUILTIN_COUNT];
    xml_reader *xml;
    bool used_registry;
};

/* One message on its way. */
typedef struct {
    message_reader *reader;
    ht_string bytes;
    const char *topic, *part; /* Its subject in a registry is TOPIC-PART. */
    input_format format;
    value_tree *tree;
    rejection *why;
    bool waiting;
} reading;

message_reader *message_reader_new(record_limits limits, const avro_tree *own_schema, const schema_source *schemas,
                                   failure *error) {
    message_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    *reader = (message_reader){.limits = limits, .schemas = schemas, .own_schema = own_schema, .xml = xml_reader_new()};
    if (!reader->xml) {
        fail_memory(error);
        message_reader_free(reader);
        return NULL;
    }
    for (size_t i = 0; i < BUILTIN_COUNT; i++) {
        reader->builtin[i] = avro_tree_parse(string_of(builtin_schemas[i]), error);
        if (!reader->builtin[i]) {
            message_reader_free(reader);
            return NULL;
        }
    }
    return reader;
}

void message_reader_free(message_reader *reader) {
    if (!reader) {
        return;
    }
    for (size_t i = 0; i < BUILTIN_COUNT; i++) {
        avro_tree_free(reader->builtin[i]);
    }
    xml_reader_free(reader->xml);
    free(reader);
}

static bool read_xml(const reading *in) {
    return xml_read(in->reader->xml, in->tree, in->bytes, in->reader->limits, in->why);
}

static bool read_json(const reading *in, size_t start) {
    return json_read(in->tree, in->bytes, start, in->reader->limits.max_depth, in->why);
}

static bool read_avro(const reading *in, const avro_tree *schema, size_t start) {
    return avro_read_tree(in->tree, schema, in->bytes, start, in->reader->limits, in->why);
}

static bool opens_with(ht_string bytes, size_t start, const char *openings) {
    start = json_start(bytes, start);
    return start < bytes.length && bytes.data[start] && strchr(openings, bytes.data[start]);
}

static bool has_id_prefix(ht_string bytes) {
    return bytes.length >= CONFLUENT_FRAME_BYTES && bytes.data[0] == 0;
}

static bool read_by_registry(reading *in, schema_key *id, size_t start) {
    const schema_source *schemas = in->reader->schemas;
    const avro_tree *schema = NULL;
    value_tree_clear(in->tree);
    in->reader->used_registry = true;
    schema_id_set_subject(id, in->topic, in->part);
    switch (schemas->find(schemas->context, id, &schema, in->why)) {
    case LOOKUP_AVRO:
        return read_avro(in, schema, start);
    case LOOKUP_JSON:
        if (in->format == INPUT_AVRO) {
            return reject(in->why, REJECT_INVALID_AVRO, "the record has a JSON Schema, and input.format is \"avro\"");
        }
        return read_json(in, start);
    case LOOKUP_WAITING:
        in->waiting = true;
        return false;
    default:
        return false;
    }
}

static bool read_by_header(reading *in, const schema_headers *headers) {
    schema_key id;
    if (!schema_id_from_headers(headers, &id)) {
        return reject(in->why, REJECT_UNKNOWN_SCHEMA, "the header %s holds no schema id", schema_header_name(headers));
    }
    return read_by_registry(in, &id, 0);
}

static bool read_prefixed(reading *in) {
    schema_key id;
    const size_t start = schema_id_from_prefix(in->bytes, &id);
    if (in->reader->schemas) {
        return read_by_registry(in, &id, start);
    }
    if (in->format == INPUT_AUTO && opens_with(in->bytes, start, "{")) {
        return read_json(in, start);
    }
    const avro_tree *own = in->reader->own_schema;
    if (!own) {
        return reject(in->why, REJECT_UNKNOWN_SCHEMA,
                      "the record names schema %" PRIu64 " of a registry: set registry.url", id.number);
    }
    /* Where there is no registry, a producer may write the id 0, which looks like the start of a longer one. */
    if (read_avro(in, own, CONFLUENT_FRAME_BYTES)) {
        return true;
    }
    if (start != CONFLUENT_FRAME_BYTES && read_avro(in, own, start)) {
        return true;
    }
    /* If it has no prefix either, the fault to report is the one that it has as bare Avro. */
    return read_avro(in, own, 0);
}

static bool read_single_object(const reading *in) {
    if (in->bytes.length < SINGLE_OBJECT_FRAME_BYTES) {
        return reject(in->why, REJECT_CUT_SHORT, "the Avro is cut short: it ends inside its schema's fingerprint");
    }
    uint64_t fingerprint = 0;
    for (size_t i = SINGLE_OBJECT_FRAME_BYTES - 1; i >= 2; i--) {
        fingerprint = fingerprint << 8U | (unsigned char)in->bytes.data[i];
    }
    const avro_tree *own = in->reader->own_schema;
    if (own && avro_tree_fingerprint(own) == fingerprint) {
        return read_avro(in, own, SINGLE_OBJECT_FRAME_BYTES);
    }
    for (size_t i = 0; i < BUILTIN_COUNT; i++) {
        if (avro_tree_fingerprint(in->reader->builtin[i]) == fingerprint) {
            return read_avro(in, in->reader->builtin[i], SINGLE_OBJECT_FRAME_BYTES);
        }
    }
    return reject(in->why, REJECT_UNKNOWN_SCHEMA,
                  "no known Avro schema has the record's fingerprint, %016" PRIx64
                  ": set input.schema to the file of the schema that wrote it",
                  fingerprint);
}

static bool reject_unframed(const reading *in, const schema_headers *headers) {
    if (schema_headers_present(headers)) {
        return reject(in->why, REJECT_UNKNOWN_SCHEMA, "the header %s names a schema of a registry: set registry.url",
                      schema_header_name(headers));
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
                  "the record is not JSON, and not Avro that names its schema, nor XML: for plain text set "
                  "input.format = \"text\", and for bare Avro set input.schema");
}

static bool read_unframed(const reading *in, const schema_headers *headers) {
    if (in->format == INPUT_AUTO && opens_with(in->bytes, 0, "{[")) {
        return read_json(in, 0);
    }
    if (in->format == INPUT_AUTO && opens_with(in->bytes, 0, "<")) {
        return read_xml(in);
    }
    if (in->reader->own_schema) {
        return false; /* `why` already says why the record is not bare Avro. */
    }
    return reject_unframed(in, headers);
}

static bool read_detected(reading *in, const schema_headers *headers) {
    const avro_tree *own = in->reader->own_schema;
    const bool single_object = in->bytes.length >= 2 && !memcmp(in->bytes.data, SINGLE_OBJECT_MARKER, 2);
    if (single_object) {
        if (read_single_object(in)) {
            return true;
        }
        if (!own) {
            return false;
        }
        /* Bare Avro can start with the marker too, but the fault to report is the frame's. */
        rejection unused;
        reading bare = *in;
        bare.why = &unused;
        return read_avro(&bare, own, 0);
    }
    /* Bare Avro can start as Confluent's frame does, so it is tried first. */
    if (own && read_avro(in, own, 0)) {
        return true;
    }
    if (has_id_prefix(in->bytes) && (own || !headers->confluent.data)) {
        return read_prefixed(in);
    }
    return read_unframed(in, headers);
}

/* Apicurio's serializers put their headers on JSON too, and release 0.1.0 passed them on to its results. So a record
 * that does not fit the schema that they name is read as if it had none. */
static bool read_by_apicurio_header(reading *in, const schema_headers *headers) {
    if (in->format == INPUT_AUTO && opens_with(in->bytes, 0, "{") && read_json(in, 0)) {
        return true;
    }
    if (read_by_header(in, headers)) {
        return true;
    }
    if (in->waiting) {
        return false;
    }
    const rejection by_header = *in->why;
    value_tree_clear(in->tree);
    if (read_detected(in, headers)) {
        return true;
    }
    *in->why = by_header;
    return false;
}

static bool read_structured(reading *in, const schema_headers *headers) {
    switch (in->format) {
    case INPUT_JSON:
        return read_json(in, schema_id_from_prefix(in->bytes, &(schema_key){0}));
    case INPUT_XML:
        return read_xml(in);
    default:
        break;
    }
    if (!in->reader->schemas || !schema_headers_present(headers)) {
        return read_detected(in, headers);
    }
    return headers->confluent.data ? read_by_header(in, headers) : read_by_apicurio_header(in, headers);
}

static bool read_any(reading *in, const record_message *message) {
    if (in->bytes.length > in->reader->limits.max_bytes) {
        return reject(in->why, REJECT_TOO_LARGE, "the record has more than the %zu bytes that input.max_bytes allows",
                      in->reader->limits.max_bytes);
    }
    if (message->schema) {
        return read_avro(in, message->schema, 0);
    }
    if (in->format == INPUT_TEXT || in->format == INPUT_HTML) {
        return value_tree_add(
            in->tree, (ht_string){0},
            (value_node){.kind = VALUE_BYTES, .data = in->bytes.data, .length = (uint32_t)in->bytes.length});
    }
    const bool read = read_structured(in, &message->value_headers);
    if (!read && !in->reader->used_registry && reject_foreign(in->bytes, in->why)) {
        value_tree_clear(in->tree);
    }
    return read;
}

static record_status status_of(const reading *in, bool read) {
    if (value_tree_failed(in->tree)) {
        return RECORD_NO_MEMORY;
    }
    if (read) {
        return RECORD_READY;
    }
    return in->waiting ? RECORD_WAITING : RECORD_REJECTED;
}

record_status message_read(message_reader *reader, const record_message *message, input_format format, value_tree *tree,
                           rejection *why) {
    reading in = {.reader = reader,
                  .bytes = message->value.data ? message->value : string_of(""),
                  .topic = message->topic,
                  .part = "value",
                  .format = message->format == INPUT_AUTO ? format : message->format,
                  .tree = tree,
                  .why = why};
    value_tree_clear(tree);
    reader->used_registry = false;
    return status_of(&in, read_any(&in, message));
}

record_status message_read_key(message_reader *reader, const record_message *message, value_tree *tree) {
    if (!reader->schemas || message->key.length > reader->limits.max_bytes) {
        return RECORD_REJECTED;
    }
    rejection ignored;
    reading in = {
        .reader = reader, .bytes = message->key, .topic = message->topic, .part = "key", .tree = tree, .why = &ignored};
    if (schema_headers_present(&message->key_headers)) {
        return status_of(&in, read_by_header(&in, &message->key_headers));
    }
    schema_key id;
    const size_t start = schema_id_from_prefix(message->key, &id);
    /* Binary keys can start with a zero too. Most of them are told by an id that no registry has reached. */
    if (!reader->used_registry || !start || !id.number || id.number >= LIKELY_IDS) {
        return RECORD_REJECTED;
    }
    return status_of(&in, read_by_registry(&in, &id, start));
}
