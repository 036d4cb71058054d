/* The Kafka thread's loop, and the ways in which it ends. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/formats/avro/builtin.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/kafka/session/state.h"

static const double TICK_SECONDS = 0.5;
static const double RESTART_SECONDS = 1;
static const double SLOW_OUTPUT_SECONDS = 20;

/* A worker that keeps up with its producer is always at the end, so the guard waits for a lull as well. */
static const double FAIL_FAST_QUIET_SECONDS = 2;

/* A worker that joins a busy group is given nothing until the others have let go. */
static const double EMPTY_ASSIGNMENT_SECONDS = 7;

/* The shares of kafka.stop_seconds by which each phase is given up. */
static const double PHASE_DEADLINES[] = {[PHASE_FINISHING] = 0.5, [PHASE_FLUSHING] = 0.7, [PHASE_LEAVING] = 0.85};

void session_wake_at(session *run, double time) {
    run->wake_at = fmin(run->wake_at, time);
}

static bool is_stopping(const session *run) {
    return supervisor_stop_time(run->owner->plan.supervisor) > 0;
}

static void enter(session *run, session_phase phase) {
    if (phase <= run->phase) {
        return;
    }
    if (run->phase == PHASE_RUNNING) {
        run->ending_since = run->now;
        supervisor_limit(run->owner->plan.supervisor, true);
    }
    if (phase >= PHASE_LEAVING && run->phase < PHASE_LEAVING) {
        producer_purge(run->producer);
        consumer_leave(run->consumer);
    }
    run->phase = phase;
    session_wake_at(run, run->now);
}

void session_end(session *run, session_ending ending, session_phase phase, const failure *why) {
    if (ending > run->ending) {
        run->ending = ending;
        run->error = *why;
        /* Said now, because what follows may hang until the supervisor ends the process. */
        if (ending == ENDS_IN_FAILURE) {
            log_error(run->owner->log, "%s", why->message);
            supervisor_expect(run->owner->plan.supervisor, why->status);
        }
    }
    enter(run, phase);
}

void session_take_error(session *run, error_class outcome, const failure *why) {
    if (outcome != ERROR_PASSING) {
        session_end(run, outcome == ERROR_FATAL ? ENDS_IN_RESTART : ENDS_IN_FAILURE, PHASE_LEAVING, why);
    }
}

typedef struct {
    size_t partitions, records;
    bool all_at_end; /* Or waiting for a registry that is down. */
    bool working, releasable;
} overview;

static overview survey(const session *run) {
    const bool outage = !metrics_get(run->owner->plan.metrics, GAUGE_REGISTRY_UP);
    overview seen = {.all_at_end = true};
    for (const partition *each; (each = offset_tracker_owner_at(run->owner->tracker, seen.partitions));
         seen.partitions++) {
        seen.records += partition_offsets_size(each->records);
        seen.all_at_end &= TAILQ_EMPTY(&each->parked) ? each->at_end : outage;
        seen.working |= each->work > 0;
        seen.releasable |= partition_offsets_next(each->records) != NULL;
    }
    return seen;
}

/* A group that has committed has had a configuration that works, so its records are to blame. */
static void act_on_fail_fast(session *run) {
    fail_fast *sample = &run->owner->sample;
    failure error;
    int commits = 0;
    metrics_rest(run->owner->plan.metrics);
    rd_kafka_topic_partition_list_t *inputs = topics_list_input(consumer_client(run->consumer), &error);
    const bool known = inputs && group_count_commits(consumer_client(run->consumer), inputs, &commits, &error);
    if (inputs) {
        rd_kafka_topic_partition_list_destroy(inputs);
    }
    if (known && commits) {
        sample->state = FAIL_FAST_PASSED;
        return;
    }
    if (known) {
        fail_usage(&error,
                   "the first %d records all fail as %s, so the cause is likely the configuration (input.format, "
                   "input.text, input.tokens, registry.url). Nothing was written. `headtail check --sample 5` shows "
                   "more; input.fail_fast = false makes them dead letters. The first says: %s",
                   FAIL_FAST_SAMPLE, reject_name(sample->first.code), sample->first.message);
    }
    session_end(run, ENDS_IN_FAILURE, PHASE_LEAVING, &error);
}

static bool is_drained(const session *run, overview seen) {
    const membership *member = consumer_membership(run->consumer);
    return member->joined && !member->revoking && !member->expects_assignment && seen.all_at_end && !seen.records &&
           (seen.partitions || run->now > member->changed_at + EMPTY_ASSIGNMENT_SECONDS) && commits_are_complete(run);
}

static bool is_phase_done(const session *run, overview seen) {
    switch (run->phase) {
    case PHASE_FINISHING:
        /* A transaction that is aborted leaves its results to be released again. */
        return !seen.working && (!seen.releasable || run->owner->sample.state != FAIL_FAST_PASSED) &&
               run->transaction == TRANSACTION_NONE;
    case PHASE_FLUSHING:
        return commits_are_complete(run) && !consumer_membership(run->consumer)->revoking;
    default:
        return consumer_membership(run->consumer)->closed && !producer_in_flight(run->producer) &&
               run->transaction == TRANSACTION_NONE;
    }
}

static void advance_phase(session *run, overview seen) {
    if (run->phase == PHASE_RUNNING) {
        run->drained = run->owner->plan.drain && is_drained(run, seen);
        enter(run, run->drained ? PHASE_LEAVING : is_stopping(run) ? PHASE_FINISHING : PHASE_RUNNING);
        return;
    }
    const double deadline = run->ending_since + PHASE_DEADLINES[run->phase] * run->owner->settings->stop_seconds;
    if (run->now >= deadline || is_phase_done(run, seen)) {
        enter(run, run->phase + 1);
    }
    /* librdkafka tells nobody that it has closed. */
    session_wake_at(run, run->phase == PHASE_LEAVING ? run->now + 0.005 : deadline);
}

static void tick(session *run) {
    const stream_plan *plan = &run->owner->plan;
    failure why;
    if (metrics_heartbeat(plan->metrics) >= 2) {
        fail(&why, "the model has finished no batch for twice http.stall_seconds. Exiting, so that another worker gets "
                   "the partitions");
        session_end(run, ENDS_IN_FAILURE, PHASE_FLUSHING, &why);
    }
    /* The producer has no heartbeat, so its silence says nothing unless results are waiting. */
    const bool reachable = client_is_reachable(consumer_client(run->consumer));
    const bool slow = producer_in_flight(run->producer) && run->now - run->reported_at > SLOW_OUTPUT_SECONDS;
    if (slow && reachable && !run->slow_output_said) {
        log_warning(run->owner->log,
                    "the brokers have acknowledged no result for %.0f seconds. Check the replicas of output.topic, and "
                    "this user's quota. Waiting for them",
                    SLOW_OUTPUT_SECONDS);
    }
    run->slow_output_said = slow;
    metrics_set(plan->metrics, GAUGE_BROKERS_UP, reachable && !slow);
    metrics_set(plan->metrics, GAUGE_REGISTRY_UP,
                plan->registry && registry_health(plan->registry, &why) == REGISTRY_OK);
    consumer_report_lag(run->consumer);
    if (reachable && run->phase < PHASE_LEAVING) {
        consumer_mend_commits(run->consumer);
    }
}

static void turn(session *run, bool schema_news) {
    const stream_plan *plan = &run->owner->plan;
    failure why;
    session_take_error(run, consumer_serve(run->consumer, &why), &why);
    flow_confirm(run);
    commits_advance(run);
    flow_collect(run, schema_news);
    flow_read(run);

    const overview seen = survey(run);
    if (seen.all_at_end && seen.releasable && (plan->drain || run->now > run->judged_at + FAIL_FAST_QUIET_SECONDS)) {
        fail_fast_note_end(&run->owner->sample);
    }
    if (run->owner->sample.state == FAIL_FAST_TRIPPED && run->phase == PHASE_RUNNING) {
        act_on_fail_fast(run);
    }
    flow_release(run);
    advance_phase(run, seen);
    metrics_set(plan->metrics, GAUGE_IN_FLIGHT, seen.records);
    metrics_set(plan->metrics, GAUGE_READY, run->phase == PHASE_RUNNING && consumer_membership(run->consumer)->joined);
}

static void loop(session *run) {
    const schema_registry *registry = run->owner->plan.registry;
    for (double next_tick = 0; run->phase != PHASE_OVER;) {
        const bool schema_news = waker_wait(&run->owner->waker, registry ? registry_descriptor(registry) : -1,
                                            fmax(0, run->wake_at - clock_seconds()));
        run->now = clock_seconds();
        const bool ticks = run->now >= next_tick;
        next_tick = ticks ? run->now + TICK_SECONDS : next_tick;
        run->wake_at = next_tick;
        turn(run, schema_news);
        if (ticks && run->phase != PHASE_OVER) {
            tick(run);
        }
    }
    metrics_rest(run->owner->plan.metrics);
}

static bool start_pool(stream *self, failure *error) {
    const stream_plan *plan = &self->plan;
    codec_options options = {.settings = plan->records,
                             .engine = plan->engine,
                             .log = self->log,
                             .registry = plan->registry,
                             .metrics = plan->metrics,
                             .format = plan->records->output_format,
                             .schema_id = NO_SCHEMA_ID,
                             .output_limit = output_message_room};
    const char *schema = options.format == OUTPUT_AVRO ? entities_schema : NULL;
    if (!schemas_prepare(plan->registry, &plan->target, self->settings->output_topic, schema, &options.schema_id,
                         error)) {
        return false;
    }
    self->pool = codec_pool_new(&options, &self->waker, error);
    return self->pool != NULL;
}

static bool connect_session(session *run, failure *error) {
    stream *self = run->owner;
    const stream_plan *plan = &self->plan;
    const consumer_options options = {&plan->target, self->tracker,        plan->engine, plan->metrics,
                                      &self->waker,  self->prefetch_bytes, plan->drain,  plan->alone};
    return (run->consumer = consumer_new(&options, error)) &&
           (run->producer = producer_new(&plan->target, plan->records, self->transactional_id, &self->waker, error)) &&
           (!self->transactional_id ||
            (run->transactor = transactor_new(producer_client(run->producer), &self->waker, error))) &&
           (self->pool || start_pool(self, error));
}

/* A session that ended without a fault may still have fallen short of what was asked of it. */
static void judge(session *run) {
    failure why;
    if (is_stopping(run) && (run->ending == ENDS_IN_RESTART || run->must_abort || !commits_are_complete(run))) {
        fail(&why, "stopped before the last results were committed. Their records will be read again");
        session_end(run, ENDS_IN_FAILURE, PHASE_OVER, &why);
    } else if (is_stopping(run) && run->owner->plan.drain && !run->drained) {
        fail(&why, "stopped before the end of the input");
        session_end(run, ENDS_IN_FAILURE, PHASE_OVER, &why);
    } else if (run->drained && run->ending == ENDS_IN_RESTART) {
        run->ending = ENDS_WELL;
    }
    if (run->ending == ENDS_WELL) {
        supervisor_expect(run->owner->plan.supervisor, STATUS_DONE);
    }
}

static session_ending run_session(stream *self, failure *error) {
    stop_supervisor *supervisor = self->plan.supervisor;
    session run = {.owner = self};
    if (connect_session(&run, &run.error) && consumer_join(run.consumer, &run.error)) {
        supervisor_set_waker(supervisor, &self->waker);
        supervisor_expect(supervisor, STATUS_FAILED);
        loop(&run);
        judge(&run);
    } else {
        run.ending = ENDS_IN_FAILURE;
        log_error(self->log, "%s", run.error.message);
        supervisor_expect(supervisor, run.error.status);
        supervisor_limit(supervisor, true);
    }
    transactor_free(run.transactor);
    producer_free(run.producer);
    consumer_free(run.consumer);
    self->refused_limit = run.refused_limit;
    *error = run.error;
    return run.ending;
}

/* From here to the next session nothing is in flight. False: a stop has been asked for. */
static bool rest_before_restart(stream *self, const failure *why) {
    stream_plan *plan = &self->plan;
    log_warning(self->log, "%s. Starting again from the committed offsets", why->message);
    metrics_add(plan->metrics, COUNT_RESTARTS, 1);
    supervisor_expect(plan->supervisor, plan->drain ? STATUS_FAILED : STATUS_DONE);
    supervisor_set_waker(plan->supervisor, NULL);
    if (supervisor_stop_time(plan->supervisor) > 0) {
        return false;
    }
    supervisor_limit(plan->supervisor, false);
    plan->target.retry_seconds = INFINITY;
    nanosleep(&(struct timespec){.tv_sec = (time_t)RESTART_SECONDS}, NULL);
    return true;
}

static size_t clamp(size_t value, size_t least, size_t most) {
    return value < least ? least : value > most ? most : value;
}

/* All three follow the engine's appetite, and none the backlog. */
static void size_budgets(stream *self) {
    enum { BYTES_PER_PIECE = 5, BATCHES_AHEAD = 4, GPU_SLOTS = 2, KIB = 1 << 10, MIB = 1 << 20 };
    const ht_engine_info *info = ht_engine_describe(self->plan.engine);
    const size_t round = (size_t)(info->gpu ? GPU_SLOTS : info->threads) * (size_t)info->batch_pieces * BYTES_PER_PIECE;
    self->work_budget = clamp(BATCHES_AHEAD * round, 8 * KIB, 8 * MIB);
    self->memory_budget = clamp(32 * self->work_budget, 4 * MIB, 32 * MIB);
    self->prefetch_bytes = clamp(4 * self->work_budget, 128 * KIB, 4 * MIB);
}

bool stream_check_settings(const stream_settings *settings, const record_settings *records, schema_registry *registry,
                           failure *error) {
    return codec_check_settings(records, registry, error) && stream_refuse_loops(settings, error);
}

bool stream_run(const stream_plan *plan, failure *error) {
    const stream_settings *settings = plan->target.settings;
    stream self = {.plan = *plan, .settings = settings, .log = plan->target.log, .tracker = offset_tracker_new()};
    self.sample.state = settings->fail_fast ? FAIL_FAST_WATCHING : FAIL_FAST_PASSED;
    size_budgets(&self);
    bool ok = waker_open(&self.waker, error) && (self.tracker || fail_memory(error)) &&
              (settings->delivery == AT_LEAST_ONCE || (self.transactional_id = transactional_id_new(settings, false)) ||
               fail_memory(error));
    if (ok) {
        session_ending ending;
        while ((ending = run_session(&self, error)) == ENDS_IN_RESTART && rest_before_restart(&self, error)) {
        }
        ok = ending == ENDS_WELL;
        error->message[0] = '\0';
    }
    task_list unfinished = TAILQ_HEAD_INITIALIZER(unfinished);
    codec_pool_free(self.pool, &unfinished);
    input_messages_free(&unfinished);
    supervisor_set_waker(plan->supervisor, NULL);
    free(self.transactional_id);
    offset_tracker_free(self.tracker);
    waker_close(&self.waker);
    return ok;
}
