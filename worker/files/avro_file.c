/* Avro container files. The header and each block are Avro values themselves, so the bounded reader reads them too. */
#include <inttypes.h>

#include "worker/base/sanitize.h"
#include "worker/files/avro_blocks.h"
#include "worker/files/parser.h"
#include "worker/formats/avro/reader.h"

/* A block may be this much larger than input.max_bytes, packed or not. Writers end one at about 64 KiB. */
enum { BLOCK_ROOM = 64 << 20, SYNC_BYTES = 16 };

#define SYNC_FIELD "{\"name\": \"sync\", \"type\": {\"type\": \"fixed\", \"name\": \"Sync\", \"size\": 16}}"

static const char HEADER_SCHEMA[] =
    "{\"type\": \"record\", \"name\": \"Header\", \"fields\": ["
    "{\"name\": \"magic\", \"type\": {\"type\": \"fixed\", \"name\": \"Magic\", \"size\": 4}},"
    "{\"name\": \"meta\", \"type\": {\"type\": \"map\", \"values\": \"bytes\"}}," SYNC_FIELD "]}";

static const char BLOCK_SCHEMA[] = "{\"type\": \"record\", \"name\": \"Block\", \"fields\": ["
                                   "{\"name\": \"count\", \"type\": \"long\"},"
                                   "{\"name\": \"data\", \"type\": \"bytes\"}," SYNC_FIELD "]}";

typedef struct {
    avro_tree *layout; /* Of what comes next: the header, and after it a block. */
    const avro_tree *schema;
    block_codec codec;
    char sync[SYNC_BYTES];
    value_tree tree;
    size_t taken; /* Of the file's text. */

    buffer block;
    size_t block_offset;
    int64_t records_left;
    uint64_t record_count;
} avro_container;

static size_t block_limit(const file_content *file) {
    return BLOCK_ROOM + file->options->limits.max_bytes;
}

static const value_node *field_of(const avro_container *self, const char *name) {
    return value_member(value_tree_root(&self->tree), string_of(name));
}

static bool expect(avro_container *self, const char *layout, failure *error) {
    avro_tree_free(self->layout);
    self->layout = avro_tree_parse(string_of(layout), error);
    return self->layout != NULL;
}

static bool take_schema(avro_container *self, file_content *file, ht_string text, failure *error) {
    schema_list *schemas = file->schemas;
    /* The files of a folder mostly share one schema, which is then kept once. */
    if (schemas->count && strings_equal(text, string_in(file->last_schema))) {
        self->schema = schemas->items[schemas->count - 1];
        return true;
    }
    if (!array_reserve(schemas, 1)) {
        return fail_memory(error);
    }
    avro_tree *schema = avro_tree_parse(text, error);
    if (!schema) {
        error->status = STATUS_FAILED;
        return fail_within(error, "its Avro schema is not valid");
    }
    self->schema = schemas->items[schemas->count++] = schema;
    buffer_clear(file->last_schema);
    buffer_append(file->last_schema, text.data, text.length);
    return true;
}

static bool take_header(avro_container *self, file_content *file, failure *error) {
    const value_node *meta = field_of(self, "meta");
    const value_node *schema = value_member(meta, string_of("avro.schema"));
    const value_node *codec = value_member(meta, string_of("avro.codec"));
    const ht_string codec_name = codec ? value_bytes(codec) : string_of("null");
    self->codec = block_codec_named(codec_name);
    if (!self->codec) {
        return fail(error, "its Avro blocks are compressed with \"%s\"; headtail reads " BLOCK_CODEC_NAMES,
                    sanitized_excerpt(codec_name.data, codec_name.length).text);
    }
    if (!schema) {
        return fail(error, "its Avro header has no schema");
    }
    memcpy(self->sync, field_of(self, "sync")->data, SYNC_BYTES);
    if (!take_schema(self, file, value_bytes(schema), error)) {
        return false;
    }
    return expect(self, BLOCK_SCHEMA, error);
}

static bool fail_block(const avro_container *self, const char *fault, failure *error) {
    return fail(error, "the Avro block after record %" PRIu64 " %s", self->record_count, fault);
}

static bool take_block(avro_container *self, const file_content *file, failure *error) {
    self->records_left = field_of(self, "count")->integer;
    if (self->records_left < 0 || memcmp(self->sync, field_of(self, "sync")->data, SYNC_BYTES) != 0) {
        return fail_block(self, "is damaged", error);
    }
    scratch_clear(&self->block);
    self->block_offset = 0;
    const bool unpacked = self->codec(value_bytes(field_of(self, "data")), block_limit(file), &self->block);
    if (self->block.failed) {
        return fail_memory(error);
    }
    if (!unpacked || self->block.length > block_limit(file)) {
        return fail_block(self, "is damaged, or unpacks to over 64 MiB more than input.max_bytes", error);
    }
    /* A record of no bytes holds no text, and a count alone must not make records without end. */
    if ((uint64_t)self->records_left > self->block.length) {
        return fail_block(self, "counts more records than it has bytes", error);
    }
    return true;
}

/* Reads the header or a block. READ_RECORD means that it did. */
static read_outcome read_part(avro_container *self, file_content *file, failure *error) {
    const ht_string text = string_in(&file->text);
    if (self->schema && self->taken == text.length && file->ended) {
        return READ_END;
    }
    size_t end = self->taken;
    rejection why;
    if (avro_read_next(&self->tree, self->layout, text, &end, (record_limits){.max_depth = 2}, &why)) {
        self->taken = end;
        const bool taken = self->schema ? take_block(self, file, error) : take_header(self, file, error);
        return taken ? READ_RECORD : READ_FAILED;
    }
    if (value_tree_failed(&self->tree)) {
        return read_out_of_memory(error);
    }
    if (why.code != REJECT_CUT_SHORT || text.length - self->taken > block_limit(file)) {
        fail(error, "its Avro is damaged after record %" PRIu64 ", or has a block of over 64 MiB", self->record_count);
        return READ_FAILED;
    }
    if (file->ended) {
        fail(error, "its Avro is cut short after record %" PRIu64, self->record_count);
        return READ_FAILED;
    }
    buffer_consume(&file->text, self->taken);
    self->taken = 0;
    return READ_WAIT;
}

static read_outcome next_record(void *state, file_content *file, file_record *record, failure *error) {
    avro_container *self = state;
    if (!self->layout && !expect(self, HEADER_SCHEMA, error)) {
        return READ_FAILED;
    }
    while (!self->records_left) {
        if (self->block_offset < self->block.length) {
            fail(error, "an Avro block has bytes left over after record %" PRIu64, self->record_count);
            return READ_FAILED;
        }
        const read_outcome outcome = read_part(self, file, error);
        if (outcome != READ_RECORD) {
            return outcome;
        }
    }
    /* Only reading a record tells where it ends, so nothing after a damaged one can be found. */
    const size_t start = self->block_offset;
    const record_limits limits = file->options->limits;
    rejection why = {.message = "out of memory"};
    if (!avro_read_next(&self->tree, self->schema, string_in(&self->block), &self->block_offset, limits, &why)) {
        fail(error, "record %" PRIu64 ": %s", self->record_count + 1, why.message);
        return READ_FAILED;
    }
    self->records_left--;
    *record = (file_record){.data = self->block.data + start,
                            .length = self->block_offset - start,
                            .format = INPUT_AVRO,
                            .schema = self->schema,
                            .too_large = self->block_offset - start > limits.max_bytes,
                            .line = ++self->record_count};
    return READ_RECORD;
}

static void destroy(void *state) {
    avro_container *self = state;
    avro_tree_free(self->layout);
    value_tree_free(&self->tree);
    buffer_free(&self->block);
}

const file_parser avro_parser = {sizeof(avro_container), next_record, destroy};
