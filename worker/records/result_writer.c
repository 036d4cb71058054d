#include "worker/records/result_writer.h"

#include <stdlib.h>

#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/schema.h"
#include "worker/formats/avro/writer.h"
#include "worker/formats/value_tree.h"
#include "worker/records/result.h"

struct result_writer {
    const record_settings *settings;
    output_format format;
    ht_string model;
    avro_frame frame;
    buffer out;
};

result_writer *result_writer_new(const record_settings *settings, output_format format, const char *model,
                                 int64_t schema_id, failure *error) {
    if (settings->merge && format != OUTPUT_JSON) {
        fail_usage(error, "output.merge needs output.format = \"json\"; with Avro, list the fields in output.copy");
        return NULL;
    }
    avro_tree *schema = avro_tree_parse(string_of(entities_schema), error);
    result_writer *encoder = schema ? malloc(sizeof *encoder) : NULL;
    if (encoder) {
        *encoder = (result_writer){.settings = settings,
                                   .format = format,
                                   .model = string_of(model),
                                   .frame = avro_frame_for(schema_id, avro_tree_fingerprint(schema))};
    } else if (schema) {
        fail_memory(error);
    }
    avro_tree_free(schema);
    return encoder;
}

void result_writer_free(result_writer *encoder) {
    if (encoder) {
        buffer_free(&encoder->out);
        free(encoder);
    }
}

static bool hand_over(const buffer *out, ht_string *bytes) {
    *bytes = (ht_string){out->data, out->length};
    return !out->failed;
}

bool result_write(result_writer *encoder, const record_passthrough *passthrough, const ht_result *result,
                  const record_source *source, ht_string *bytes) {
    const record_settings *settings = encoder->settings;
    const output_record record = {.passthrough = passthrough,
                                  .found = result,
                                  .sentence_count = settings->sentences ? result->sentence_count : 0,
                                  .model = encoder->model,
                                  .offset_unit = string_of(offset_units[settings->offsets]),
                                  .source = source};
    scratch_clear(&encoder->out);
    if (encoder->format == OUTPUT_AVRO) {
        buffer_append(&encoder->out, encoder->frame.bytes, encoder->frame.length);
        result_write_avro(&encoder->out, &record);
    } else if (settings->merge) {
        result_write_merged(&encoder->out, &record, settings->merge_field);
    } else {
        result_write_json(&encoder->out, &record);
    }
    return hand_over(&encoder->out, bytes);
}

bool rejection_write(result_writer *encoder, ht_string id, const rejection *why, ht_string *bytes) {
    scratch_clear(&encoder->out);
    rejection_write_json(&encoder->out, id, why);
    return hand_over(&encoder->out, bytes);
}
