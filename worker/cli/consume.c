/* headtail consume: the output topic, or the dead letters, as JSON lines. */
#include <inttypes.h>
#include <unistd.h>

#include "worker/base/json.h"
#include "worker/base/output.h"
#include "worker/cli/command.h"
#include "worker/cli/topic_json.h"
#include "worker/display/prose.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/consumer/topic_reader.h"
#include "worker/kafka/producer/output_message.h"

enum { FLUSH_BYTES = 64 << 10 };

typedef struct {
    schema_registry *registry;
    record_converter *converter;
    logger *log;
    buffer out;
    bool keys;
    uint64_t unreadable;
} printer;

static bool flush(void *context, failure *error) {
    printer *self = context;
    return output_write(STDOUT_FILENO, &self->out, error);
}

static bool end_line(printer *self, failure *error) {
    buffer_put(&self->out, '\n');
    if (self->out.length < FLUSH_BYTES) {
        return true;
    }
    return flush(self, error);
}

/* `json` is a line that the converter made, or "null". It is copied as it is, so that its numbers keep their digits. */
static bool print_value(printer *self, const input_message *record, ht_string json, failure *error) {
    if (self->keys) {
        buffer_print(&self->out, "{\"key\":");
        buffer_take_json(&self->out, json_of_bytes(record->task.message.key));
        buffer_print(&self->out, ",\"value\":");
    }
    buffer_append(&self->out, json.data, json.length);
    if (self->keys) {
        buffer_put(&self->out, '}');
    }
    return end_line(self, error);
}

static bool print_result(void *context, input_message *record, failure *error) {
    printer *self = context;
    const record_message message = record->task.message;
    converted_record line;
    if (!message.value.data && self->keys) {
        return print_value(self, record, (ht_string){"null", strlen("null")}, error);
    }
    if (!message.value.data) {
        return true;
    }
    if (!topic_json_convert(self->registry, self->converter, &message, &line, error)) {
        return false;
    }
    if (line.bytes.data) {
        return print_value(self, record, line.bytes, error);
    }
    self->unreadable++;
    log_once(self->log, LOG_LEVEL_WARNING, reject_name(line.why.code), "partition %" PRId32 ", offset %" PRId64 ": %s",
             record->source.partition, record->source.offset, line.why.message);
    return true;
}

static json_t *header_text(const input_message *record, const char *name) {
    return json_of_bytes(input_message_header(record, name));
}

/* Null unless the header is a number. */
static json_t *header_number(const input_message *record, const char *name) {
    const ht_string digits = input_message_header(record, name);
    json_t *number = json_loadb(digits.data, digits.length, JSON_DECODE_ANY, NULL);
    if (json_is_integer(number)) {
        return number;
    }
    json_decref(number);
    return json_null();
}

static bool print_dead_letter(void *context, input_message *record, failure *error) {
    printer *self = context;
    json_t *reason = json_pack("{so so}", "code", header_text(record, ERROR_HEADER_PREFIX "code"), "message",
                               header_text(record, ERROR_HEADER_PREFIX "message"));
    json_t *source = json_pack("{so so so}", "topic", header_text(record, ERROR_HEADER_PREFIX "topic"), "partition",
                               header_number(record, ERROR_HEADER_PREFIX "partition"), "offset",
                               header_number(record, ERROR_HEADER_PREFIX "offset"));
    const record_message *message = &record->task.message;
    const bool truncated = input_message_header(record, TRUNCATED_HEADER).data != NULL;
    buffer_take_json(&self->out, json_pack("{so so so so sb}", "error", reason, "source", source, "key",
                                           json_of_bytes(message->key), "value", json_of_bytes(message->value),
                                           "truncated", truncated));
    return end_line(self, error);
}

static bool print_topic(const invocation *call, printer *self, failure *error) {
    const kafka_settings *settings = config_settings(call->config, &kafka_options);
    const bool dead_letters = invocation_flag(call, "dead-letters");
    double count = 0;
    if (!invocation_number(call, "count", 1, 1e15, &count, error)) {
        return false;
    }
    if (!schemas_open(&self->registry, call->config, call->log, error)) {
        return false;
    }
    self->converter =
        converter_new(config_settings(call->config, &record_options), registry_source(self->registry), error);
    if (!self->converter) {
        return false;
    }
    const topic_read_options options = {.topic = dead_letters ? settings->dead_letter_topic : settings->output_topic,
                                        .follow = invocation_flag(call, "follow"),
                                        .limit = (uint64_t)count,
                                        .visit = dead_letters ? print_dead_letter : print_result,
                                        .before_wait = flush,
                                        .context = self};
    if (!topic_read(&(cluster){settings, call->log, .retry_seconds = RETRY_SECONDS}, &options, error)) {
        flush(self, &(failure){0}); /* What was read before the failure is still printed. */
        return false;
    }
    return flush(self, error);
}

static bool run_consume(const invocation *call, failure *error) {
    printer self = {.log = call->log, .keys = invocation_flag(call, "keys") != NULL};
    const bool ok = print_topic(call, &self, error);
    buffer_free(&self.out);
    converter_free(self.converter);
    registry_free(self.registry);
    if (ok && self.unreadable) {
        const double count = (double)self.unreadable;
        return fail(error, "%s record%s could not be read", prose_number(count).text, prose_plural(count));
    }
    return ok;
}

const command consume_command = {
    .name = "consume",
    .summary = "Print the output topic as JSON lines",
    .description =
        "Prints the committed results on output.topic, Avro or JSON, from its beginning to its end. It joins "
        "no group and commits nothing. Tombstones are shown only with --keys.",
    .examples = "headtail consume --follow | jq -c '.entities[] | [.type, .name]'\n"
                "headtail consume -c headtail.conf --dead-letters --count 10",
    .flags =
        (const command_flag[]){
            {"follow", 'f', NULL, NULL, "Wait for more at the end"},
            {"count", 'n', "N", NULL, "Stop after N records"},
            {"keys", 0, NULL, NULL, "Print {\"key\": ..., \"value\": RESULT}; a tombstone's value is null"},
            {"dead-letters", 0, NULL, NULL, "Print the dead letters instead, each with its reason"},
            {0},
        },
    .run = run_consume,
};
