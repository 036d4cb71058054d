/* headtail run: the worker. */
#include <inttypes.h>
#include <math.h>

#include "worker/cli/command.h"
#include "worker/formats/registry/blocking.h"
#include "worker/http/server.h"
#include "worker/kafka/session/worker.h"
#include "worker/tagging/model_settings.h"
#include "worker/tagging/tagger.h"

static void log_topics(const kafka_settings *settings, logger *log) {
    buffer topics = {0};
    for (size_t i = 0; i < settings->topics.count; i++) {
        buffer_printf(&topics, "%s%s", i ? ", " : "", settings->topics.items[i]);
    }
    log_info(log, "from %s to %s on %s, %s", buffer_text(&topics), settings->output_topic, settings->brokers,
             delivery_name(settings->delivery));
    buffer_free(&topics);
}

static void log_totals(metrics *all, logger *log) {
    log_info(log, "done: %" PRIu64 " results, %" PRIu64 " dead letters, %" PRIu64 " skipped, %" PRIu64 " tombstones",
             metrics_get(all, COUNT_RESULTS), metrics_get(all, COUNT_DEAD_LETTERS), metrics_get(all, COUNT_SKIPPED),
             metrics_get(all, COUNT_TOMBSTONES));
    if (metrics_get(all, COUNT_EXPIRED)) {
        log_warning(log, "%" PRIu64 " more records were deleted before they could be read",
                    metrics_get(all, COUNT_EXPIRED));
    }
}

static bool run_with_model(const invocation *call, worker_options *options, tagger *running, failure *error) {
    if (!tagger_start(running, call->config, (tagger_options){.announce = true}, call->log, error)) {
        return false;
    }
    if (!metrics_watch_engine(options->metrics, running->engine, running->model)) {
        return fail_memory(error);
    }
    const model_settings *model = config_settings(call->config, &model_options);
    options->engine = running->engine;
    options->reserved_memory = model->cache_bytes;
    log_topics(options->target.settings, call->log);
    options->linker = running->linker;
    if (options->records->watch.count) {
        linker_report_to(running->linker, options->metrics);
        supervisor_on_hangup(options->supervisor, linker_reload, running->linker);
    }
    const bool ok = worker_run(options, error);
    supervisor_on_hangup(options->supervisor, NULL, NULL);
    if (!ok) {
        return false;
    }
    log_totals(options->metrics, call->log);
    return true;
}

/* The probes are served first, because a model may take minutes to load. */
static bool run_with_probes(const invocation *call, worker_options *options, failure *error) {
    const monitor_settings *http = config_settings(call->config, &monitor_options);
    monitor_server *server = NULL;
    tagger running = {0};
    bool ok = false;
    options->metrics = metrics_new(delivery_name(options->target.settings->delivery), options->registry);
    options->watchdog = watchdog_new(http->stall_seconds);
    if (!options->metrics || !options->watchdog) {
        fail_memory(error);
        goto done;
    }
    metrics_set_watchdog(options->metrics, options->watchdog);
    if (monitor_start(&server, http, options->metrics, call->log, error)) {
        ok = run_with_model(call, options, &running, error);
    }

done:
    monitor_stop(server);
    tagger_stop(&running);
    metrics_free(options->metrics);
    watchdog_free(options->watchdog);
    return ok;
}

static bool run_worker(const invocation *call, failure *error) {
    const kafka_settings *settings = config_settings(call->config, &kafka_options);
    const bool drain = invocation_flag(call, "drain");
    worker_options options = {.target = {settings, call->log, .retry_seconds = drain ? RETRY_SECONDS : INFINITY},
                              .records = config_settings(call->config, &record_options),
                              .supervisor = supervisor_new(settings->stop_seconds, call->log, error),
                              .drain = drain};
    if (!options.supervisor) {
        return false;
    }
    supervisor_expect(options.supervisor, drain ? STATUS_FAILED : STATUS_DONE);
    bool ok = false;
    if (!schemas_open(&options.registry, call->config, call->log, error)) {
        goto done;
    }
    if (worker_check_settings(settings, options.records, options.registry, error)) {
        ok = run_with_probes(call, &options, error);
    }

done:
    registry_free(options.registry);
    supervisor_free(options.supervisor);
    return ok;
}

const command run_command = {
    .name = "run",
    .summary = "Tag the records of Kafka topics, as a member of a consumer group",
    .description = "Reads input.topics and writes one result for each record to output.topic, or a dead letter that "
                   "says why it could not. An offset is committed only once its result is delivered. Start more "
                   "workers with the same settings to share the partitions.\n\n"
                   "It waits out an outage of the brokers or the registry. On SIGTERM it finishes and commits what is "
                   "in flight, within kafka.stop_seconds.",
    .examples = "headtail run --set kafka.brokers=kafka:9092 --set input.topics=abstracts -m pubmed\n"
                "headtail run -c headtail.conf --drain",
    .flags =
        (const command_flag[]){{"drain", 0, NULL, NULL, "Exit once the partitions are read to the end and committed"},
                               {0}},
    .model_options = true,
    .service = true,
    .run = run_worker,
};
