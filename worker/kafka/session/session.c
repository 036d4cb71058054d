#include "worker/kafka/session/session.h"

#include <math.h>
#include <sys/param.h>

#include "worker/base/clock.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/kafka/producer/transactional_id.h"
#include "worker/kafka/session/commits.h"
#include "worker/kafka/session/delivery.h"
#include "worker/kafka/session/dispatch.h"
#include "worker/kafka/session/drain.h"
#include "worker/kafka/session/schema_denial.h"

enum { MAX_ABANDONED_PRODUCERS = 4 };

static const double TICK_SECONDS = 0.5;
static const double STARTING_SECONDS = 0.025;
static const double SLOW_OUTPUT_SECONDS = 20;

/* A worker that keeps up with its producer is always at the end, so fail-fast also waits for a pause. */
static const double FAIL_FAST_QUIET_SECONDS = 2;

/* Longer than the brokers' default session timeout, after which a killed worker's group.instance.id is free. */
static const double INSTANCE_WAIT_SECONDS = 60;

/* The shares of kafka.stop_seconds by which each phase is given up. */
static const double PHASE_DEADLINES[] = {[PHASE_FINISHING] = 0.5, [PHASE_FLUSHING] = 0.7, [PHASE_LEAVING] = 0.85};

static bool is_stopping(const kafka_session *session) {
    return supervisor_stop_time(session->worker->options.supervisor) > 0;
}

typedef struct {
    size_t partitions, records;
    bool all_at_end; /* Or blocked, or waiting for a registry that is down. */
    bool working, releasable, parked, starting;
} partitions_summary;

static bool registry_is_up(const kafka_session *session) {
    schema_registry *registry = session->worker->options.registry;
    failure why;
    return registry && !session->schema_denied && registry_health(registry, &why) == REGISTRY_OK;
}

static partitions_summary summarize(const kafka_session *session) {
    partitions_summary summary = {.all_at_end = true};
    for (const partition *each; (each = session_partition(session, summary.partitions)); summary.partitions++) {
        summary.records += partition_offsets_size(each->records);
        summary.all_at_end &= TAILQ_EMPTY(&each->parked) ? each->at_end || each->blocked : !registry_is_up(session);
        summary.parked |= !TAILQ_EMPTY(&each->parked);
        summary.starting |= !each->started || each->must_seek || each->unchecked;
        summary.working |= each->work > 0;
        summary.releasable |= partition_offsets_next(each->records) != NULL;
    }
    return summary;
}

/* A group that has committed has had a configuration that works, so then the records are at fault. */
static void act_on_fail_fast(kafka_session *session) {
    fail_fast *sample = &session->worker->sample;
    failure error;
    int commits;
    watchdog_pause(session->worker->options.watchdog);
    if (!consumer_count_commits(session->consumer, &commits, &error)) {
        session_end(session, ENDS_IN_FAILURE, PHASE_LEAVING, &error);
        return;
    }
    if (commits) {
        sample->state = FAIL_FAST_PASSED;
        return;
    }
    fail_usage(&error,
               "the first %d records all fail as %s, so the cause is likely the configuration (input.format, "
               "input.text, input.tokens, registry.url). Nothing was written. `headtail check --sample 5` shows "
               "more; input.fail_fast = false makes them dead letters. The first says: %s",
               FAIL_FAST_SAMPLE, reject_name(sample->first.code), sample->first.message);
    session_end(session, ENDS_IN_FAILURE, PHASE_LEAVING, &error);
}

static bool has_served_own_partitions(const kafka_session *session, partitions_summary summary) {
    const membership *member = consumer_membership(session->consumer);
    return member->joined && !member->revoking && !member->expects_assignment && summary.all_at_end &&
           !summary.records && commits_are_complete(session);
}

static bool is_phase_done(const kafka_session *session, partitions_summary summary) {
    switch (session->phase) {
    case PHASE_FINISHING:
        /* A transaction that is aborted leaves its results to be released again. */
        return !summary.working && (!summary.releasable || session->worker->sample.state != FAIL_FAST_PASSED) &&
               session->transaction == TRANSACTION_NONE;
    case PHASE_FLUSHING:
        return commits_are_complete(session) && !consumer_membership(session->consumer)->revoking;
    default:
        return consumer_membership(session->consumer)->closed && !producer_in_flight(session->producer) &&
               session->transaction == TRANSACTION_NONE;
    }
}

static bool stops_well(const kafka_session *session) {
    return session->ending == ENDS_WELL && !session->must_abort && !session->worker->options.drain;
}

static void advance_phase(kafka_session *session, partitions_summary summary) {
    if (session->phase == PHASE_RUNNING) {
        if (session->worker->options.drain && has_served_own_partitions(session, summary)) {
            session->drained = drain_is_complete(session);
        }
        if (session->drained) {
            session_enter(session, PHASE_LEAVING);
        } else if (is_stopping(session)) {
            session_enter(session, PHASE_FINISHING);
        }
        return;
    }
    const double deadline =
        session->ending_since + PHASE_DEADLINES[session->phase] * session->worker->settings->stop_seconds;
    const bool done = is_phase_done(session, summary);
    if (done && session->phase == PHASE_FLUSHING && stops_well(session)) {
        supervisor_expect(session->worker->options.supervisor, STATUS_DONE); /* Even if leaving the group hangs. */
    }
    if (done || session->now >= deadline) {
        session_enter(session, session->phase + 1);
    }
    /* librdkafka has no event for a consumer that has closed, so that is polled. */
    session_wake_at(session, session->phase == PHASE_LEAVING ? session->now + 0.005 : deadline);
}

static void check_cluster(kafka_session *session) {
    consumer_check_cluster(session->consumer);
    if (consumer_has_missed_assignment(session->consumer)) {
        failure why;
        fail(&why, "a change to this worker's partitions was lost on its way from the group's coordinator");
        session_end(session, ENDS_IN_RESTART, PHASE_FINISHING, &why);
    }
}

static void tick(kafka_session *session) {
    const worker_options *options = &session->worker->options;
    failure why;
    if (watchdog_heartbeat(options->watchdog, options->engine) >= 2) {
        fail(&why, "the model has finished no batch for twice http.stall_seconds. Exiting, so that another worker gets "
                   "the partitions");
        session_end(session, ENDS_IN_FAILURE, PHASE_FLUSHING, &why);
    }
    /* The producer has no heartbeat, so its silence says nothing unless results are waiting. */
    const bool reachable = client_is_reachable(consumer_client(session->consumer));
    const bool slow =
        producer_in_flight(session->producer) && session->now - session->reported_at > SLOW_OUTPUT_SECONDS;
    if (slow && reachable && !session->slow_output_logged) {
        log_warning(session->worker->log,
                    "the brokers have acknowledged no result for %.0f seconds. Check the replicas of output.topic, and "
                    "this user's quota. Waiting for them",
                    SLOW_OUTPUT_SECONDS);
    }
    session->slow_output_logged = slow;
    metrics_set(options->metrics, GAUGE_BROKERS_UP, reachable && !slow);
    if (schema_denial_tick(session)) {
        dispatch_collect(session, true);
    }
    metrics_set(options->metrics, GAUGE_REGISTRY_UP, registry_is_up(session));
    metrics_sample_engine(options->metrics);
    consumer_report_lag(session->consumer);
    commits_check_transaction(session, reachable);
    if (reachable && session->phase < PHASE_LEAVING) {
        consumer_repair_offsets(session->consumer);
    }
    if (reachable && session->phase == PHASE_RUNNING && !is_stopping(session)) {
        check_cluster(session);
    }
    if (options->drain && session->phase == PHASE_RUNNING) {
        const char *outage = NULL;
        if (!reachable || slow) {
            outage = "the brokers";
        } else if (summarize(session).parked && !registry_is_up(session)) {
            outage = "the registry";
        }
        drain_check_progress(session, outage);
    }
}

static bool register_id(kafka_session *session, failure *error) {
    watchdog_pause(session->worker->options.watchdog);
    session->id_registered = transactional_id_register(producer_client(session->producer), error);
    return session->id_registered;
}

/* With Kafka 4's protocol the group keeps the first of two workers with one group.instance.id. The second must then
 * not register the transactional id that follows from it, which would fence the first. */
static bool registers_id_late(const kafka_settings *settings) {
    return kafka_uses_consumer_protocol(settings) && kafka_property(settings, "group.instance.id");
}

static void serve_group(kafka_session *session) {
    kafka_worker *worker = session->worker;
    failure why;
    error_class outcome = consumer_serve(session->consumer, &why);
    if (outcome == ERROR_FATAL && (int)rd_kafka_fatal_error(client_handle(consumer_client(session->consumer)), NULL,
                                                            0) == UNRELEASED_INSTANCE_ID) {
        if (worker->instance_taken_since == 0) {
            worker->instance_taken_since = session->now;
        } else if (session->now - worker->instance_taken_since > INSTANCE_WAIT_SECONDS) {
            outcome = ERROR_REFUSAL;
        }
    }
    session_handle_error(session, outcome, &why);
    if (session->phase != PHASE_RUNNING || !session_partition(session, 0)) {
        return;
    }
    worker->instance_taken_since = 0;
    if (session->transactor && !session->id_registered && !register_id(session, &why)) {
        session_end(session, ENDS_IN_FAILURE, PHASE_LEAVING, &why);
    }
}

static void run_round(kafka_session *session, bool schema_news) {
    const worker_options *options = &session->worker->options;
    serve_group(session);
    delivery_take_reports(session);
    commits_advance(session);
    dispatch_collect(session, schema_news);
    dispatch_read(session);

    const partitions_summary summary = summarize(session);
    if (summary.all_at_end && summary.releasable &&
        (options->drain || session->now > session->rejected_at + FAIL_FAST_QUIET_SECONDS)) {
        fail_fast_note_end(&session->worker->sample);
    }
    if (session->waiting_epoch) {
        fail_fast_note_end(&session->worker->sample); /* Only sending can free memory for the rest of the sample. */
    }
    if (summary.starting) {
        session_wake_at(session, session->now + STARTING_SECONDS);
    }
    if (session->worker->sample.state == FAIL_FAST_TRIPPED && session->phase == PHASE_RUNNING) {
        act_on_fail_fast(session);
    }
    delivery_send(session);
    advance_phase(session, summary);
    metrics_set(options->metrics, GAUGE_IN_FLIGHT, summary.records);
    metrics_set(options->metrics, GAUGE_READY, session->phase == PHASE_RUNNING && consumer_is_ready(session->consumer));
}

static void run_loop(kafka_session *session) {
    const schema_registry *registry = session->worker->options.registry;
    if (session->worker->moved_at == 0) {
        session->worker->moved_at = clock_seconds();
    }
    for (double next_tick = 0; session->phase != PHASE_OVER;) {
        const bool schema_news = waker_wait(&session->worker->waker, registry ? registry_descriptor(registry) : -1,
                                            fmax(0, session->wake_at - clock_seconds()));
        session->now = clock_seconds();
        const bool ticks = session->now >= next_tick;
        if (ticks) {
            next_tick = session->now + TICK_SECONDS;
        }
        session->wake_at = next_tick;
        run_round(session, schema_news);
        if (ticks && session->phase != PHASE_OVER) {
            tick(session);
        }
    }
    watchdog_pause(session->worker->options.watchdog);
}

static bool start_pool(kafka_worker *worker, failure *error) {
    const worker_options *options = &worker->options;
    codec_options codec = {.settings = options->records,
                           .engine = options->engine,
                           .linker = options->linker,
                           .log = worker->log,
                           .registry = options->registry,
                           .metrics = options->metrics,
                           .format = options->records->output_format,
                           .schema_id = NO_SCHEMA_ID,
                           .output_limit = output_message_room};
    const char *schema = codec.format == OUTPUT_AVRO ? result_schema(options->records) : NULL;
    if (!schemas_prepare(options->registry, worker->settings->output_topic, schema, options->target.retry_seconds,
                         worker->log, &codec.schema_id, error)) {
        return false;
    }
    worker->pool = codec_pool_new(&codec, &worker->waker, error);
    return worker->pool != NULL;
}

static void warn_of_assumed_limits(const kafka_session *session) {
    const kafka_settings *settings = session->worker->settings;
    if (session->worker->options.alone || kafka_property(settings, "message.max.bytes")) {
        return;
    }
    const char *const topics[] = {settings->output_topic, settings->dead_letter_topic};
    for (int dead_letters = 0; dead_letters <= 1; dead_letters++) {
        if (!producer_knows_limit(session->producer, dead_letters)) {
            log_once(
                session->worker->log, LOG_LEVEL_WARNING, "assumed limit",
                "the brokers do not show the settings of %s, so messages "
                "of up to %zu bytes are assumed to fit. Grant this user DescribeConfigs on it, or give message.max.bytes in kafka.properties",
                topics[dead_letters], producer_limit(session->producer, dead_letters));
        }
    }
}

static bool connect_session(kafka_session *session, failure *error) {
    kafka_worker *worker = session->worker;
    const worker_options *options = &worker->options;
    const consumer_options for_consumer = {.target = &options->target,
                                           .tracker = worker->tracker,
                                           .engine = options->engine,
                                           .metrics = worker->metrics,
                                           .waker = &worker->waker,
                                           .conditions = &options->records->where,
                                           .prefetch_bytes = worker->budgets.partition_prefetch,
                                           .prefetch_budget = worker->budgets.prefetch,
                                           .max_batch_bytes =
                                               MIN(worker->budgets.one_record, 2 * worker->budgets.in_flight),
                                           .drain = options->drain,
                                           .alone = options->alone};
    session->consumer = consumer_new(&for_consumer, error);
    if (!session->consumer) {
        return false;
    }
    session->producer =
        producer_new(&options->target, options->records, worker->transactional_id, &worker->waker, error);
    if (!session->producer) {
        return false;
    }
    warn_of_assumed_limits(session);
    if (worker->transactional_id) {
        if (!registers_id_late(worker->settings) && !register_id(session, error)) {
            return false;
        }
        session->transactor = transactor_new(producer_client(session->producer), &worker->waker, error);
        if (!session->transactor) {
            return false;
        }
    }
    if (!worker->pool && !start_pool(worker, error)) {
        return false;
    }
    return consumer_join(session->consumer, error);
}

/* A session that ended without a fault may still have fallen short of what was asked of it. */
static void check_ending(kafka_session *session) {
    failure why;
    if (is_stopping(session) &&
        (session->ending == ENDS_IN_RESTART || session->must_abort || !commits_are_complete(session))) {
        fail(&why, "stopped before the last results were committed. Their records will be read again");
        session_end(session, ENDS_IN_FAILURE, PHASE_OVER, &why);
    } else if (is_stopping(session) && session->worker->options.drain && !session->drained) {
        fail(&why, "stopped before the end of the input");
        session_end(session, ENDS_IN_FAILURE, PHASE_OVER, &why);
    } else if (session->drained && session->ending == ENDS_IN_RESTART) {
        session->ending = ENDS_WELL;
    }
    if (session->ending == ENDS_WELL) {
        supervisor_expect(session->worker->options.supervisor, STATUS_DONE);
    }
}

static void close_producer(kafka_session *session) {
    if (transactor_free(session->transactor)) {
        producer_free(session->producer);
        return;
    }
    producer_abandon(session->producer);
    if (++session->worker->abandoned_producers == MAX_ABANDONED_PRODUCERS) {
        failure why;
        fail(&why, "%d producers are stuck in librdkafka %s. Exiting, which is the only way to free their threads",
             MAX_ABANDONED_PRODUCERS, rd_kafka_version_str());
        session_end(session, ENDS_IN_FAILURE, PHASE_OVER, &why);
    }
}

session_ending session_run(kafka_worker *worker, failure *error) {
    stop_supervisor *supervisor = worker->options.supervisor;
    kafka_session session = {.worker = worker};
    TAILQ_INIT(&session.oversized);
    if (connect_session(&session, &session.error)) {
        supervisor_set_waker(supervisor, &worker->waker);
        supervisor_expect(supervisor, STATUS_FAILED);
        run_loop(&session);
        check_ending(&session);
    } else {
        session.ending = ENDS_IN_FAILURE;
        log_error(worker->log, "%s", session.error.message);
        supervisor_expect(supervisor, session.error.status);
        supervisor_limit(supervisor, true);
    }
    if (session.ending == ENDS_IN_RESTART) {
        log_warning(worker->log, "%s. Starting again from the committed offsets", session.error.message);
        supervisor_limit(supervisor, true); /* Leaving the group may have used up the first deadline. */
    }
    dispatch_close(&session);
    close_producer(&session);
    consumer_free(session.consumer);
    worker->refused_limit = session.refused_limit;
    *error = session.error;
    return session.ending;
}
