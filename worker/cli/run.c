/* headtail run: the worker. */
#include <inttypes.h>
#include <math.h>

#include "worker/cli/command.h"
#include "worker/formats/registry/blocking.h"
#include "worker/http/server.h"
#include "worker/kafka/session/session.h"
#include "worker/tagging/tagger.h"

static void announce(const stream_settings *settings, logger *log) {
    buffer topics = {0};
    for (size_t i = 0; i < settings->topics.count; i++) {
        buffer_printf(&topics, "%s%s", i ? ", " : "", settings->topics.items[i]);
    }
    log_info(log, "from %s to %s on %s, %s", buffer_text(&topics), settings->output_topic, settings->brokers,
             delivery_name(settings->delivery));
    buffer_free(&topics);
}

static void sum_up(metrics *all, logger *log) {
    log_info(log, "done: %" PRIu64 " results, %" PRIu64 " dead letters, %" PRIu64 " skipped, %" PRIu64 " tombstones",
             metrics_get(all, COUNT_RESULTS), metrics_get(all, COUNT_DEAD_LETTERS), metrics_get(all, COUNT_SKIPPED),
             metrics_get(all, COUNT_TOMBSTONES));
}

static bool serve(const invocation *call, stream_plan *plan, failure *error) {
    const monitor_settings *http = config_settings(call->config, &monitor_options);
    monitor_server *server = NULL;
    tagger running = {0};
    plan->metrics = metrics_new(delivery_name(plan->target.settings->delivery), plan->registry, http->stall_seconds);
    bool ok = (plan->metrics || fail_memory(error)) && monitor_start(&server, http, plan->metrics, call->log, error) &&
              tagger_start(&running, call->config, (tagger_options){.announce = true}, call->log, error) &&
              (metrics_watch_engine(plan->metrics, running.engine, running.model) || fail_memory(error));
    if (ok) {
        plan->engine = running.engine;
        announce(plan->target.settings, call->log);
        ok = stream_run(plan, error);
    }
    if (ok) {
        sum_up(plan->metrics, call->log);
    }
    monitor_stop(server);
    tagger_stop(&running);
    metrics_free(plan->metrics);
    return ok;
}

static bool run_worker(const invocation *call, failure *error) {
    const stream_settings *settings = config_settings(call->config, &stream_options);
    const bool drain = invocation_flag(call, "drain");
    stream_plan plan = {.target = {settings, call->log, drain ? RETRY_SECONDS : INFINITY},
                        .records = config_settings(call->config, &record_options),
                        .supervisor = supervisor_new(settings->stop_seconds, call->log, error),
                        .drain = drain};
    supervisor_expect(plan.supervisor, drain ? STATUS_FAILED : STATUS_DONE);
    const bool ok = plan.supervisor && schemas_open(&plan.registry, call->config, call->log, error) &&
                    stream_check_settings(settings, plan.records, plan.registry, error) && serve(call, &plan, error);
    registry_free(plan.registry);
    supervisor_free(plan.supervisor);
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
