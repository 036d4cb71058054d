#include "worker/formats/avro/file_writer.h"

#include <avro.h>
#include <stdlib.h>

#include "worker/base/output.h"
#include "worker/formats/avro/writer.h"
#include "worker/formats/value_tree.h"

/* Avro C refuses a record that is larger than its block. So it gets room for the largest, most of which is never
 * touched, and blocks are ended here at the usual size. */
enum { BLOCK_BYTES = 64 * 1024, BLOCK_ROOM = AVRO_FILE_MAX_RECORD_BYTES + BLOCK_BYTES };

enum { SYNC_BYTES = 16 };

#define CODEC "deflate"

struct avro_file {
    int descriptor;
    buffer pending; /* What Avro C has written to `stream`. Avro C would not say why a write to a file failed. */
    FILE *stream;
    avro_file_writer_t writer;
    size_t block_bytes;
};

static ssize_t collect(void *context, const char *bytes, size_t length) {
    buffer *pending = context;
    buffer_append(pending, bytes, length);
    return (ssize_t)length;
}

static bool start_file(avro_file *file, const char *text) {
    avro_schema_t schema;
    file->stream = fopencookie(&file->pending, "w", (cookie_io_functions_t){.write = collect});
    if (!file->stream || avro_schema_from_json_length(text, strlen(text), &schema)) {
        return false;
    }
    const int code =
        avro_file_writer_create_with_codec_fp(file->stream, "", false, schema, &file->writer, CODEC, BLOCK_ROOM);
    avro_schema_decref(schema);
    return code == 0;
}

/* Avro C's header has the schema without its defaults and docs. This replaces it with one that has the schema's own
 * text. The metadata are a map of bytes, which are encoded as strings are. */
static bool replace_header(avro_file *file, const char *schema, failure *error) {
    buffer *header = &file->pending;
    if (fflush(file->stream) != 0 || header->failed) {
        return fail_memory(error);
    }
    char sync[SYNC_BYTES];
    memcpy(sync, header->data + header->length - SYNC_BYTES, SYNC_BYTES);
    avro_output *output = avro_output_new("{\"type\": \"map\", \"values\": \"string\"}", error);
    if (!output) {
        return false;
    }
    const avro_place metadata = avro_write_start(output);
    avro_put_string(avro_add_entry(metadata, string_of("avro.codec")), string_of(CODEC));
    avro_put_string(avro_add_entry(metadata, string_of("avro.schema")), string_of(schema));
    buffer framed = {0};
    const bool written = avro_write_finish(output, NO_SCHEMA_ID, &framed);
    if (written) {
        buffer_clear(header);
        buffer_print(header, "Obj\1");
        buffer_append(header, framed.data + SINGLE_OBJECT_FRAME_BYTES, framed.length - SINGLE_OBJECT_FRAME_BYTES);
        buffer_append(header, sync, SYNC_BYTES);
    }
    buffer_free(&framed);
    avro_output_free(output);
    if (!written) {
        return fail_memory(error);
    }
    return true;
}

avro_file *avro_file_new(int descriptor, const char *schema, failure *error) {
    avro_file *file = calloc(1, sizeof *file);
    if (!file) {
        fail_memory(error);
        return NULL;
    }
    file->descriptor = descriptor;
    if (!start_file(file, schema)) {
        fail(error, "cannot start an Avro file: %s", avro_strerror());
        avro_file_free(file);
        return NULL;
    }
    if (!replace_header(file, schema, error)) {
        avro_file_free(file);
        return NULL;
    }
    return file;
}

void avro_file_free(avro_file *file) {
    if (!file) {
        return;
    }
    if (file->writer) {
        avro_file_writer_close(file->writer);
    }
    if (file->stream) {
        fclose(file->stream);
    }
    buffer_free(&file->pending);
    free(file);
}

bool avro_file_add(avro_file *file, ht_string record, failure *error) {
    const size_t length = record.length - SINGLE_OBJECT_FRAME_BYTES;
    if (avro_file_writer_append_encoded(file->writer, record.data + SINGLE_OBJECT_FRAME_BYTES, (int64_t)length)) {
        return fail(error, "cannot add to the Avro file: %s", avro_strerror());
    }
    file->block_bytes += length;
    if (file->block_bytes < BLOCK_BYTES) {
        return true;
    }
    return avro_file_flush(file, error);
}

bool avro_file_flush(avro_file *file, failure *error) {
    file->block_bytes = 0;
    if (avro_file_writer_flush(file->writer)) {
        return fail(error, "cannot write the Avro file: %s", avro_strerror());
    }
    return output_write(file->descriptor, &file->pending, error);
}
