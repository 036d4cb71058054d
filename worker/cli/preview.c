#include "worker/cli/preview.h"

#include "worker/base/output.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/consumer/topic_reader.h"
#include "worker/tagging/markup_hint.h"

typedef struct {
    schema_registry *registry;
    ht_engine *engine;
    logger *log;
    record_reader *decoder;
    result_writer *encoder;
    preview_counts *counts;
} preview;

static bool print(ht_string line, failure *error) {
    buffer out = {0};
    buffer_append(&out, line.data, line.length);
    buffer_put(&out, '\n');
    return output_finish(&out, error);
}

static bool show_rejection(preview *self, const input_record *decoded, failure *error) {
    ht_string line;
    self->counts->rejected++;
    return rejection_write(self->encoder, decoded->id, &decoded->why, &line) ? print(line, error) : fail_memory(error);
}

static bool show_result(preview *self, const job *record, input_record *decoded, failure *error) {
    ht_error cause;
    ht_string line;
    hint_at_markup(self->log, &decoded->record);
    ht_result *result = ht_engine_tag(self->engine, &decoded->record, &cause);
    if (!result) {
        return reject_for_engine(&decoded->why, &cause) ? show_rejection(self, decoded, error)
                                                        : fail_engine(error, &cause);
    }
    self->counts->tagged++;
    const bool ok = result_write(self->encoder, decoded->passthrough, result, &record->source, &line)
                        ? print(line, error)
                        : fail_memory(error);
    ht_result_free(result);
    return ok;
}

static bool show_record(void *context, const job *record, failure *error) {
    preview *self = context;
    const record_message message = job_message(record);
    input_record decoded;
    record_status status = RECORD_SKIPPED;
    self->counts->read++;
    while (record->value.data && (status = record_read(self->decoder, &message, &decoded)) == RECORD_WAITING) {
        if (!schemas_await(self->registry, error)) {
            return false;
        }
    }
    if (status == RECORD_READY) {
        const bool ok = show_result(self, record, &decoded, error);
        passthrough_free(decoded.passthrough);
        return ok;
    }
    return status == RECORD_REJECTED ? show_rejection(self, &decoded, error)
                                     : status == RECORD_SKIPPED || fail_memory(error);
}

bool preview_input(const cluster *target, const record_settings *records, schema_registry *registry, ht_engine *engine,
                   uint64_t wanted, preview_counts *counts, failure *error) {
    preview self = {.registry = registry, .engine = engine, .log = target->log, .counts = counts};
    const bool ok = (self.decoder = record_reader_new(records, registry_source(registry), error)) &&
                    (self.encoder = result_writer_new(records, OUTPUT_JSON, ht_engine_describe(engine)->model,
                                                      NO_SCHEMA_ID, error)) &&
                    browse(target, &(browse_plan){.limit = wanted, .visit = show_record, .context = &self}, error);
    record_reader_free(self.decoder);
    result_writer_free(self.encoder);
    return ok;
}
