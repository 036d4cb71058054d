/* headtail check: tries all that `run` needs, one line for each, and commits and writes nothing. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/base/sanitize.h"
#include "worker/cli/file_tagging.h"
#include "worker/cli/preview.h"
#include "worker/display/prose.h"
#include "worker/formats/avro/builtin.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/producer/producer.h"
#include "worker/kafka/session/session.h"

enum { CHECK_PATIENCE_SECONDS = 8 };

typedef struct {
    const invocation *call;
    cluster target;
    const record_settings *records;
    schema_registry *registry;
    tagger running;
    int failures;
    failure why; /* Of the step that is being tried. */
} checkup;

static void print_line(const char *verdict, const char *subject, const char *text) {
    buffer line = {0};
    buffer_printf(&line, "%-6s %-13s ", verdict, subject);
    sanitized_append(&line, text, strlen(text));
    buffer_put(&line, '\n');
    output_finish(&line, &(failure){0});
}

/* Prints the message if the step has passed, and otherwise why it has not. */
static bool report(checkup *exam, bool passed, const char *subject, const char *format, ...) PRINTF_LIKE(4);
static bool report(checkup *exam, bool passed, const char *subject, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_line(passed ? "ok" : "FAILED", subject, passed ? text : exam->why.message);
    exam->failures += !passed;
    return passed;
}

static bool check_configuration(checkup *exam) {
    const stream_settings *settings = exam->target.settings;
    const bool ok = schemas_open(&exam->registry, exam->call->config, exam->call->log, &exam->why) &&
                    stream_check_settings(settings, exam->records, exam->registry, &exam->why);
    return report(exam, ok, "configuration", "%s, in the group %s", delivery_name(settings->delivery), settings->group);
}

static bool check_input(checkup *exam, kafka_client *consumer) {
    rd_kafka_topic_partition_list_t *inputs = topics_list_input(consumer, &exam->why);
    const int count = inputs ? inputs->cnt : 0;
    if (inputs && !count) {
        fail(&exam->why, "no topic matches input.topics");
    }
    if (report(exam, count > 0, "input", "%d partition%s, starting with %s", count, prose_plural(count),
               count ? inputs->elems[0].topic : "")) {
        int commits = 0;
        const bool ok = group_count_commits(consumer, inputs, &commits, &exam->why);
        report(exam, ok, "group", "has committed in %d of them", commits);
    }
    if (inputs) {
        rd_kafka_topic_partition_list_destroy(inputs);
    }
    return count > 0;
}

static void check_output(checkup *exam, kafka_client *client, const char *subject, const char *topic) {
    topic_facts facts;
    const bool ok = topic_describe(client, topic, &facts, &exam->why);
    report(exam, ok, subject, "%s: %d partition%s, messages of up to %s bytes%s%s", topic, facts.partitions,
           prose_plural(facts.partitions), prose_number((double)facts.max_bytes).text,
           facts.limit_known ? "" : " (assumed: this user may not read the topic's settings)",
           facts.compacted ? "; compacted, so every record needs a key" : "");
}

/* Not under the workers' own id, which would fence one of them off. */
static void check_transactions(checkup *exam) {
    if (stream_property(exam->target.settings, "transactional.id")) {
        print_line("-", "transactions", "not tried: a worker may be using this transactional.id");
        return;
    }
    char *id = transactional_id_new(exam->target.settings, true);
    const property defaults[] = {{"transaction.timeout.ms", "15000"}, {0}}, fixed[] = {{"transactional.id", id}, {0}};
    kafka_client *producer =
        client_new(&exam->target, &(client_options){RD_KAFKA_PRODUCER, defaults, fixed, NULL}, &exam->why);
    report(exam, producer && transactions_start(producer, &exam->why), "transactions", "are allowed");
    client_free(producer);
    free(id);
}

/* Returns whether the input can be read. A consumer asks, because a producer's question may create a topic. */
static bool check_cluster(checkup *exam) {
    const stream_settings *settings = exam->target.settings;
    kafka_client *consumer = client_new(&exam->target, &(client_options){.type = RD_KAFKA_CONSUMER}, &exam->why);
    const int brokers = consumer ? brokers_reach(consumer, &exam->why) : 0;
    bool readable = false;
    if (report(exam, brokers > 0, "brokers", "%d at %s", brokers, settings->brokers)) {
        readable = check_input(exam, consumer);
        check_output(exam, consumer, "output", settings->output_topic);
        check_output(exam, consumer, "dead letters", settings->dead_letter_topic);
        if (settings->delivery == EXACTLY_ONCE) {
            check_transactions(exam);
        }
    }
    client_free(consumer);
    return readable;
}

static void check_registry(checkup *exam) {
    if (!exam->registry) {
        print_line("-", "registry", "none (registry.url)");
        return;
    }
    const bool avro = exam->records->output_format == OUTPUT_AVRO;
    int64_t id = NO_SCHEMA_ID;
    const bool ok = registry_check(exam->registry, &exam->why) == REGISTRY_OK &&
                    (!avro || registry_schema_id(exam->registry, exam->target.settings->output_topic, entities_schema,
                                                 true, &id, &exam->why) == REGISTRY_OK);
    report(exam, ok, "registry", "answers%s",
           !avro    ? ""
           : id < 0 ? "; `run` will register the results' schema"
                    : ", and has the results' schema");
}

static bool check_model(checkup *exam) {
    if (!pipeline_start_tagger(&exam->running, exam->call, 0, &exam->why)) {
        return report(exam, false, "model/device", "%s", "");
    }
    const ht_engine_info *info = ht_engine_describe(exam->running.engine);
    report(exam, true, "model", "%s, with the decoder %s", info->model, decoder_name(info->decoder));
    static const char TEXT[] = "A short sentence to try the device on.";
    ht_error cause;
    ht_result *result = ht_engine_tag(
        exam->running.engine, &(ht_record){.parts = &(ht_string){TEXT, sizeof TEXT - 1}, .part_count = 1}, &cause);
    const bool ok = result || fail_engine(&exam->why, &cause);
    ht_result_free(result);
    return report(exam, ok, "device", "%s, %s, %d thread%s: %s", info->device, precision_name(info->precision),
                  info->threads, prose_plural(info->threads), info->reason);
}

static void check_sample(checkup *exam, uint64_t wanted) {
    preview_counts counts = {0};
    bool ok =
        preview_input(&exam->target, exam->records, exam->registry, exam->running.engine, wanted, &counts, &exam->why);
    if (ok && counts.rejected) {
        ok = fail(&exam->why, "%zu of %zu records would be dead letters, for the reasons above", counts.rejected,
                  counts.read);
    }
    report(exam, ok, "sample", "%zu record%s read: %zu would be tagged, and %zu skipped or passed on as tombstones",
           counts.read, prose_plural((double)counts.read), counts.tagged, counts.read - counts.tagged);
}

static bool run_check(const invocation *call, failure *error) {
    checkup exam = {.call = call,
                    .target = {config_settings(call->config, &stream_options), call->log, CHECK_PATIENCE_SECONDS},
                    .records = config_settings(call->config, &record_options)};
    double sample = 0;
    if (!invocation_number(call, "sample", 1, 1e9, &sample, error)) {
        return false;
    }
    const bool configured = check_configuration(&exam);
    const bool readable = check_cluster(&exam);
    if (configured) {
        check_registry(&exam);
    }
    if (check_model(&exam) && configured && readable && sample > 0) {
        check_sample(&exam, (uint64_t)sample);
    }
    tagger_stop(&exam.running);
    registry_free(exam.registry);
    return !exam.failures ||
           (configured ? fail : fail_usage)(error, "%d check%s failed", exam.failures, prose_plural(exam.failures));
}

const command check_command = {
    .name = "check",
    .summary = "Try the configuration, brokers, topics, registry, model and device",
    .description = "Tries what `run` needs with the same settings, and says what to do about each failure. It joins no "
                   "group, and commits, writes, creates and registers nothing; so it cannot tell whether writing is "
                   "allowed.",
    .examples = "headtail check -c headtail.conf\n"
                "headtail check --set input.topics=articles --set input.text=headline,body --sample 5",
    .flags =
        (const command_flag[]){{"sample", 0, "N", NULL, "Also show what the input's first N records would give"}, {0}},
    .model_options = true,
    .run = run_check,
};
