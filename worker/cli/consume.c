/* headtail consume: the output topic, or the dead letters, as JSON lines. */
#include <inttypes.h>
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/cli/command.h"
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
    uint64_t unreadable;
} consumption;

static bool flush(void *context, failure *error) {
    consumption *work = context;
    return output_write(STDOUT_FILENO, &work->out, error);
}

static bool end_line(consumption *work, failure *error) {
    buffer_put(&work->out, '\n');
    return work->out.length < FLUSH_BYTES || flush(work, error);
}

static bool print_result(void *context, input_message *record, failure *error) {
    consumption *work = context;
    const record_message message = record->task.message;
    converted_record line;
    if (!record->task.message.value.data) {
        return true;
    }
    if (!schemas_convert(work->registry, work->converter, &message, &line, error)) {
        return false;
    }
    if (line.bytes.data) {
        buffer_append(&work->out, line.bytes.data, line.bytes.length);
        return end_line(work, error);
    }
    work->unreadable++;
    log_once(work->log, LOG_LEVEL_WARNING, reject_name(line.why.code), "partition %" PRId32 ", offset %" PRId64 ": %s",
             record->source.partition, record->source.offset, line.why.message);
    return true;
}

static void print_member(buffer *out, const char *before, ht_string text) {
    buffer_print(out, before);
    if (text.data) {
        buffer_json_string(out, text.data, text.length);
    } else {
        buffer_print(out, "null");
    }
}

static void print_number(buffer *out, const char *before, ht_string digits) {
    enum { MAX_DIGITS = 18 };
    int64_t value = 0;
    size_t used = 0;
    for (; used < digits.length && used < MAX_DIGITS && digits.data[used] >= '0' && digits.data[used] <= '9'; used++) {
        value = value * 10 + (digits.data[used] - '0');
    }
    buffer_print(out, before);
    if (used && used == digits.length) {
        buffer_integer(out, value);
    } else {
        buffer_print(out, "null");
    }
}

static bool print_dead_letter(void *context, input_message *record, failure *error) {
    consumption *work = context;
    buffer *out = &work->out;
    print_member(out, "{\"error\":{\"code\":", input_message_header(record, ERROR_HEADER_PREFIX "code"));
    print_member(out, ",\"message\":", input_message_header(record, ERROR_HEADER_PREFIX "message"));
    print_member(out, "},\"source\":{\"topic\":", input_message_header(record, ERROR_HEADER_PREFIX "topic"));
    print_number(out, ",\"partition\":", input_message_header(record, ERROR_HEADER_PREFIX "partition"));
    print_number(out, ",\"offset\":", input_message_header(record, ERROR_HEADER_PREFIX "offset"));
    print_member(out, "},\"key\":", record->task.message.key);
    print_member(out, ",\"value\":", record->task.message.value);
    buffer_printf(out, ",\"truncated\":%s}", input_message_header(record, TRUNCATED_HEADER).data ? "true" : "false");
    return end_line(work, error);
}

static bool run_consume(const invocation *call, failure *error) {
    const stream_settings *settings = config_settings(call->config, &stream_options);
    const bool dead_letters = invocation_flag(call, "dead-letters");
    consumption work = {.log = call->log};
    double count = 0;
    bool ok = invocation_number(call, "count", 1, 1e15, &count, error) &&
              schemas_open(&work.registry, call->config, call->log, error) &&
              (work.converter = converter_new(config_settings(call->config, &record_options),
                                              registry_source(work.registry), error));
    const topic_read_options plan = {.topic = dead_letters ? settings->dead_letter_topic : settings->output_topic,
                                     .follow = invocation_flag(call, "follow"),
                                     .limit = (uint64_t)count,
                                     .visit = dead_letters ? print_dead_letter : print_result,
                                     .rest = flush,
                                     .context = &work};
    ok = ok && topic_read(&(cluster){settings, call->log, RETRY_SECONDS}, &plan, error);
    failure second;
    ok = flush(&work, ok ? error : &second) && ok;
    buffer_free(&work.out);
    converter_free(work.converter);
    registry_free(work.registry);
    return ok &&
           (!work.unreadable || fail(error, "%s record%s could not be read", prose_number((double)work.unreadable).text,
                                     prose_plural((double)work.unreadable)));
}

const command consume_command = {
    .name = "consume",
    .summary = "Print the output topic as JSON lines",
    .description =
        "Prints the committed results on output.topic, Avro or JSON, from its beginning to its end. It joins "
        "no group and commits nothing. Tombstones are left out.",
    .examples = "headtail consume --follow | jq -c '.entities[] | [.type, .name]'\n"
                "headtail consume -c headtail.conf --dead-letters --count 10",
    .flags =
        (const command_flag[]){
            {"follow", 'f', NULL, NULL, "Wait for more at the end"},
            {"count", 'n', "N", NULL, "Stop after N records"},
            {"dead-letters", 0, NULL, NULL, "Print the dead letters instead, each with its reason"},
            {0},
        },
    .run = run_consume,
};
