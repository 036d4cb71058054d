#include "worker/records/result_writer.h"

#include <stdlib.h>

#include "worker/formats/avro/builtin.h"
#include "worker/formats/value_tree.h"
#include "worker/records/result.h"

struct result_writer {
    const record_settings *settings;
    ht_string model;
    avro_output *avro; /* NULL: results are JSON. */
    int64_t schema_id;
    buffer out;
};

const char *result_schema(const record_settings *settings) {
    return settings->concepts ? linked_entities_schema : entities_schema;
}

result_writer *result_writer_new(const record_settings *settings, output_format format, const char *model,
                                 int64_t schema_id, failure *error) {
    if (settings->merge && format != OUTPUT_JSON) {
        fail_usage(error, "output.merge needs output.format = \"json\"; with Avro, list the fields in output.copy");
        return NULL;
    }
    result_writer *writer = malloc(sizeof *writer);
    if (!writer) {
        fail_memory(error);
        return NULL;
    }
    *writer = (result_writer){.settings = settings, .model = string_of(model), .schema_id = schema_id};
    if (format == OUTPUT_AVRO) {
        writer->avro = avro_output_new(result_schema(settings), error);
        if (!writer->avro) {
            free(writer);
            return NULL;
        }
    }
    return writer;
}

void result_writer_free(result_writer *writer) {
    if (writer) {
        avro_output_free(writer->avro);
        buffer_free(&writer->out);
        free(writer);
    }
}

static bool hand_over(const buffer *out, ht_string *bytes) {
    *bytes = string_in(out);
    return !out->failed;
}

bool result_write(result_writer *writer, const record_passthrough *passthrough, const ht_result *result,
                  const record_source *source, ht_string *bytes) {
    const record_settings *settings = writer->settings;
    const output_record record = {.passthrough = passthrough,
                                  .found = result,
                                  .linked = settings->concepts,
                                  .sentence_count = settings->sentences ? result->sentence_count : 0,
                                  .model = writer->model,
                                  .offset_unit = string_of(offset_units[settings->offsets]),
                                  .source = source};
    scratch_clear(&writer->out);
    if (writer->avro) {
        result_write_avro(avro_write_start(writer->avro), &record);
        if (!avro_write_finish(writer->avro, writer->schema_id, &writer->out)) {
            return false;
        }
    } else if (settings->merge) {
        result_write_merged(&writer->out, &record, settings->merge_field);
    } else {
        result_write_json(&writer->out, &record);
    }
    return hand_over(&writer->out, bytes);
}

bool rejection_write(result_writer *writer, ht_string id, const rejection *why, ht_string *bytes) {
    scratch_clear(&writer->out);
    rejection_write_json(&writer->out, id, why);
    return hand_over(&writer->out, bytes);
}

bool deletion_write(result_writer *writer, ht_string id, ht_string *bytes) {
    scratch_clear(&writer->out);
    deletion_write_json(&writer->out, id);
    return hand_over(&writer->out, bytes);
}
