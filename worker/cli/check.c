/* headtail check: tries all that `run` needs, one line for each, and commits and writes nothing. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/engine_names.h"
#include "worker/base/output.h"
#include "worker/base/sanitize.h"
#include "worker/cli/command.h"
#include "worker/cli/preview.h"
#include "worker/display/prose.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/client/commit_metadata.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/producer/transactional_id.h"
#include "worker/kafka/session/worker.h"
#include "worker/records/result_writer.h"
#include "worker/tagging/tagger.h"

enum { CHECK_RETRY_SECONDS = 8 };

typedef struct {
    const invocation *call;
    cluster target;
    const record_settings *records;
    schema_registry *registry;
    tagger running;
    int failures;
    failure why; /* Of the step that is being tried. */
} check_state;

static void print_line(const char *verdict, const char *subject, const char *text) {
    buffer line = {0};
    buffer_printf(&line, "%-6s %-13s ", verdict, subject);
    sanitized_append(&line, text, strlen(text));
    buffer_put(&line, '\n');
    output_finish(&line, &(failure){0});
}

/* Prints the message if the step has passed, and otherwise why it has not. */
static bool report(check_state *check, bool passed, const char *subject, const char *format, ...) PRINTF_LIKE(4);
static bool report(check_state *check, bool passed, const char *subject, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_line(passed ? "ok" : "FAILED", subject, passed ? text : check->why.message);
    check->failures += !passed;
    return passed;
}

static bool report_failure(check_state *check, const char *subject) {
    return report(check, false, subject, "%s", "");
}

static bool check_configuration(check_state *check) {
    const kafka_settings *settings = check->target.settings;
    bool ok = schemas_open(&check->registry, check->call->config, check->call->log, &check->why);
    if (ok) {
        ok = worker_check_settings(settings, check->records, check->registry, &check->why);
    }
    return report(check, ok, "configuration", "%s, in the group %s", delivery_name(settings->delivery),
                  settings->group);
}

static void check_group(check_state *check, kafka_client *consumer, rd_kafka_topic_partition_list_t *inputs) {
    if (!group_read_commits(consumer, inputs, &check->why)) {
        report_failure(check, "group");
        return;
    }
    report(check, true, "group", "has committed in %d of them", commits_count_served(inputs));
    const commit_metadata ours = commit_metadata_of(&check->records->where);
    if (commits_have_other_conditions(inputs, &ours, check->target.settings, &check->why)) {
        print_line("warn", "group", check->why.message);
    }
}

static bool check_input(check_state *check, kafka_client *consumer) {
    rd_kafka_topic_partition_list_t *inputs = topics_list_input(consumer, &check->why);
    const int count = inputs ? inputs->cnt : 0;
    if (inputs && !count) {
        fail(&check->why, "no topic matches input.topics");
    }
    if (report(check, count > 0, "input", "%d partition%s, starting with %s", count, prose_plural(count),
               count ? inputs->elems[0].topic : "")) {
        check_group(check, consumer, inputs);
    }
    if (inputs) {
        rd_kafka_topic_partition_list_destroy(inputs);
    }
    return count > 0;
}

static void check_output(check_state *check, kafka_client *client, const char *subject, const char *topic) {
    topic_info info;
    const bool ok = topic_describe(client, topic, &info, &check->why);
    report(check, ok, subject, "%s: %d partition%s, messages of up to %s bytes%s%s", topic, info.partitions,
           prose_plural(info.partitions), prose_number((double)info.max_bytes).text,
           info.limit_known ? "" : " (assumed: this user may not read the topic's settings)",
           info.compacted ? "; compacted, so every record needs a key" : "");
}

/* Not under the workers' own id, which would fence one of them off. */
static void check_transactions(check_state *check) {
    if (kafka_property(check->target.settings, "transactional.id")) {
        print_line("-", "transactions", "not tried: a worker may be using this transactional.id");
        return;
    }
    char *id = transactional_id_new(check->target.settings, true);
    const property defaults[] = {{"transaction.timeout.ms", "15000"}, {0}}, fixed[] = {{"transactional.id", id}, {0}};
    kafka_client *producer =
        client_new(&check->target, &(client_options){RD_KAFKA_PRODUCER, defaults, fixed, NULL}, &check->why);
    if (producer) {
        report(check, transactional_id_register(producer, &check->why), "transactions", "are allowed");
    } else {
        report_failure(check, "transactions");
    }
    client_free(producer);
    free(id);
}

/* Returns whether the input can be read. A consumer asks, because a producer's question may create a topic. */
static bool check_cluster(check_state *check) {
    const kafka_settings *settings = check->target.settings;
    /* Otherwise the question for the group's offsets would wait for the workers' open transactions. */
    const property fixed[] = {{"isolation.level", "read_uncommitted"}, {0}};
    kafka_client *consumer =
        client_new(&check->target, &(client_options){.type = RD_KAFKA_CONSUMER, .fixed = fixed}, &check->why);
    const int brokers = consumer ? brokers_reach(consumer, &check->why) : 0;
    bool readable = false;
    if (report(check, brokers > 0, "brokers", "%d at %s", brokers, settings->brokers)) {
        readable = check_input(check, consumer);
        check_output(check, consumer, "output", settings->output_topic);
        check_output(check, consumer, "dead letters", settings->dead_letter_topic);
        if (settings->delivery == EXACTLY_ONCE) {
            check_transactions(check);
        }
    }
    client_free(consumer);
    return readable;
}

static void check_registry(check_state *check) {
    if (!check->registry) {
        print_line("-", "registry", "none (registry.url)");
        return;
    }
    if (registry_check(check->registry, &check->why) != REGISTRY_OK) {
        report_failure(check, "registry");
        return;
    }
    if (check->records->output_format != OUTPUT_AVRO) {
        report(check, true, "registry", "answers");
        return;
    }
    int64_t id = NO_SCHEMA_ID;
    const registry_status status = registry_schema_id(check->registry, check->target.settings->output_topic,
                                                      result_schema(check->records), true, &id, &check->why);
    report(check, status == REGISTRY_OK, "registry", "answers%s",
           id < 0 ? "; `run` will register the results' schema" : ", and has the results' schema");
}

static bool check_model(check_state *check) {
    if (!tagger_start(&check->running, check->call->config, (tagger_options){0}, check->call->log, &check->why)) {
        return report_failure(check, "model/device");
    }
    const ht_engine_info *info = ht_engine_describe(check->running.engine);
    report(check, true, "model", "%s, with the decoder %s", info->model, decoder_name(info->decoder));
    static const char TEXT[] = "A short sentence to try the device on.";
    ht_error cause;
    ht_result *result = ht_engine_tag(
        check->running.engine, &(ht_record){.parts = &(ht_string){TEXT, sizeof TEXT - 1}, .part_count = 1}, &cause);
    if (!result) {
        fail_engine(&check->why, &cause);
        return report_failure(check, "device");
    }
    ht_result_free(result);
    return report(check, true, "device", "%s, %s, %d thread%s: %s", info->device, precision_name(info->precision),
                  info->threads, prose_plural(info->threads), info->reason);
}

static void check_sample(check_state *check, uint64_t wanted) {
    preview_counts counts = {0};
    bool ok =
        preview_input(&check->target, check->records, check->registry, &check->running, wanted, &counts, &check->why);
    if (ok && counts.rejected) {
        ok = fail(&check->why, "%zu of %zu records would be dead letters, for the reasons above", counts.rejected,
                  counts.read);
    }
    report(check, ok, "sample", "%zu record%s read: %zu would be tagged, and %zu skipped or passed on as tombstones",
           counts.read, prose_plural((double)counts.read), counts.tagged, counts.read - counts.tagged);
}

static bool run_check(const invocation *call, failure *error) {
    check_state check = {
        .call = call,
        .target = {config_settings(call->config, &kafka_options), call->log, .retry_seconds = CHECK_RETRY_SECONDS},
        .records = config_settings(call->config, &record_options)};
    double sample = 0;
    if (!invocation_number(call, "sample", 1, 1e9, &sample, error)) {
        return false;
    }
    const bool configured = check_configuration(&check);
    const bool readable = check_cluster(&check);
    if (configured) {
        check_registry(&check);
    }
    if (check_model(&check) && configured && readable && sample > 0) {
        check_sample(&check, (uint64_t)sample);
    }
    tagger_stop(&check.running);
    registry_free(check.registry);
    if (check.failures) {
        fail(error, "%d check%s failed", check.failures, prose_plural(check.failures));
        error->status = configured ? STATUS_FAILED : STATUS_USAGE;
        return false;
    }
    return true;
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
