/*
 * Records on their way: read, given to the crew, collected, released in order, confirmed, settled.
 *
 * Two budgets are shared among the partitions that use them. One is of text that waits for the model: enough to
 * fill its next batches, and little enough to be finished when the worker stops. The other is of memory, for
 * results that wait for older ones or for the broker. A partition that has nothing in flight may always read one
 * record, however large, so none can starve.
 */
#include <math.h>
#include <time.h>

#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/session/session_state.h"

/* What a record costs the model even if it has next to no text. */
enum { LEAST_WORK = 32 };

/* A worker that is behind sends its results this often, in fewer and larger requests. One that is not, at once. */
static const double RELEASE_SECONDS = 0.05;

static partition *partition_at(const session *run, size_t index) {
    return ledger_owner_at(run->owner->book, index);
}

static void start_work(session *run, partition *home, job *record, job_list *jobs) {
    record->work = LEAST_WORK + (size_t)((double)record->value.length * home->text_share);
    record->sampled = guard_sample(&run->owner->watch);
    home->work += record->work;
    TAILQ_INSERT_TAIL(jobs, record, link);
}

static void charge_memory(partition *home, job *record) {
    home->held -= record->held;
    record->held = job_size(record);
    home->held += record->held;
}

static void tell_guard(guard *watch, const job *record, bool counts) {
    if (!counts || record->outcome == JOB_PARKED || record->outcome == JOB_FAULT) {
        guard_forget(watch);
    } else if (record->outcome == JOB_DEAD_LETTER) {
        guard_note_failure(watch, record->code, record->reason);
    } else {
        guard_note_success(watch);
    }
}

static void take_back(session *run, partition *home, job *record) {
    home->work -= record->work;
    if (record->outcome == JOB_PARKED) {
        TAILQ_INSERT_TAIL(&home->parked, record, link);
    } else if (record->outcome == JOB_FAULT) {
        failure why;
        fail(&why, "%s. The records in flight stay uncommitted, and will be read again",
             record->reason ? record->reason : "out of memory");
        session_end(run, ENDS_IN_FAILURE, PHASE_FLUSHING, &why);
        job_free(record);
    } else {
        if (record->outcome == JOB_RESULT && record->value.length) {
            home->text_share +=
                (fmin(1, (double)record->text_bytes / (double)record->value.length) - home->text_share) / 8;
        }
        charge_memory(home, record);
        account_finish(home->records, record->mark);
    }
}

/* A job whose generation is old missed the news of its schema, or has just had it. */
static void retry_parked(session *run, uint64_t generation) {
    job_list again = TAILQ_HEAD_INITIALIZER(again);
    partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        for (job *record = TAILQ_FIRST(&each->parked), *next; record; record = next) {
            next = TAILQ_NEXT(record, link);
            if (record->schema_generation != generation) {
                TAILQ_REMOVE(&each->parked, record, link);
                start_work(run, each, record, &again);
            }
        }
    }
    crew_give(run->owner->team, &again);
}

void flow_collect(session *run, bool schema_news) {
    job_list done = TAILQ_HEAD_INITIALIZER(done);
    crew_take(run->owner->team, &done);
    for (job *record; (record = jobs_pop(&done));) {
        partition *home = ledger_owner(run->owner->book, record->mark.epoch);
        if (record->sampled) {
            tell_guard(&run->owner->watch, record, home != NULL);
            run->judged_at = record->outcome == JOB_DEAD_LETTER ? run->now : run->judged_at;
        }
        if (home) {
            schema_news |= record->outcome == JOB_PARKED;
            take_back(run, home, record);
        } else {
            job_free(record);
        }
    }
    if (schema_news) {
        retry_parked(run, registry_take_news(run->owner->plan.registry));
    }
}

static bool admit(session *run, partition *home, job *record, job_list *jobs, failure *error) {
    if (!account_admit(home->records, home->next_offset, record, &record->mark)) {
        job_free(record);
        return fail_memory(error);
    }
    charge_memory(home, record);
    if (record->outcome == JOB_GAP) {
        account_finish(home->records, record->mark);
        return true;
    }
    record->result_limit = outlet_limit(run->out, false);
    start_work(run, home, record, jobs);
    metrics_add(run->owner->plan.metrics, COUNT_READ, 1);
    return true;
}

typedef struct {
    size_t work, held;
} allowance;

static bool wants_to_read(const session *run, const partition *each) {
    return each->has_news && !each->leaving && TAILQ_EMPTY(&each->parked) && !(run->owner->plan.drain && each->at_end);
}

static allowance share_budgets(const session *run) {
    size_t working = 0, holding = 0;
    const partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        working += each->work || wants_to_read(run, each);
        holding += each->held || wants_to_read(run, each);
    }
    return (allowance){1 + run->owner->work_budget / (working ? working : 1),
                       1 + run->owner->memory_budget / (holding ? holding : 1)};
}

static bool read_partition(session *run, partition *from, allowance share, job_list *jobs, failure *error) {
    while (wants_to_read(run, from)) {
        /* The guard holds results back until it has its sample, so memory must not keep it from getting that. */
        if (from->work >= share.work || (from->held >= share.held && !guard_wants_more(&run->owner->watch))) {
            run->behind |= from->held < share.held / 2;
            break;
        }
        job *record;
        if (!intake_read(run->in, from, run->now, &record, error) ||
            (record && !admit(run, from, record, jobs, error))) {
            return false;
        }
    }
    return true;
}

void flow_read(session *run) {
    job_list jobs = TAILQ_HEAD_INITIALIZER(jobs);
    const allowance share = share_budgets(run);
    failure error;
    partition *each;
    run->behind = false;
    for (size_t i = 0; run->phase == PHASE_RUNNING && (each = partition_at(run, i)); i++) {
        if (!read_partition(run, each, share, &jobs, &error)) {
            session_end(run, ENDS_IN_FAILURE, PHASE_FLUSHING, &error);
        }
    }
    crew_give(run->owner->team, &jobs);
}

/* False: nothing more can be sent in this round. */
static bool release_partition(session *run, partition *from) {
    for (job *record; (record = account_next(from->records));) {
        const bool silent = record->outcome == JOB_SKIPPED || record->outcome == JOB_GAP;
        if (!commits_allow_release(run) || (!silent && !outlet_send(run->out, record))) {
            return false;
        }
        from->in_transaction = run->agent != NULL;
        run->released_at = run->now;
        account_release(from->records);
        if (silent) {
            account_confirm(from->records, record->mark, true);
            session_wake_at(run, run->now);
        } else if (record->delivery_error) {
            return false; /* Nothing may overtake it. */
        }
    }
    return true;
}

void flow_release(session *run) {
    if (run->phase > PHASE_FINISHING || run->owner->watch.state != GUARD_PASSED) {
        return;
    }
    if (run->behind && run->now < run->released_at + RELEASE_SECONDS) {
        session_wake_at(run, run->released_at + RELEASE_SECONDS);
        return;
    }
    if (!outlet_in_flight(run->out)) {
        run->reported_at = run->now;
    }
    partition *each;
    for (size_t i = 0; (each = partition_at(run, i)) && (each->leaving || release_partition(run, each)); i++) {
    }
}

/* A topic that seems to be gone, or to have a lower limit, is looked up again by the next session. */
static bool deserves_second_look(session *run, const job *record) {
    if (record->delivery_error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
        run->refused_limit = outlet_limit(run->out, record->outcome == JOB_DEAD_LETTER);
        return run->refused_limit != run->owner->refused_limit;
    }
    return record->delivery_error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           record->delivery_error == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
}

static void take_failed_delivery(session *run, const job *record) {
    failure why;
    const bool refused =
        advise(run->owner->settings, record->delivery_error, outlet_topic_of(run->out, record), NULL, &why);
    run->doomed = true;
    if (refused && !deserves_second_look(run, record)) {
        session_end(run, ENDS_IN_FAILURE, PHASE_LEAVING, &why);
    } else if (refused || (!run->agent && run->phase < PHASE_LEAVING)) {
        fail(&why, "a message for %s was not delivered (%s)", outlet_topic_of(run->out, record),
             rd_kafka_err2str(record->delivery_error));
        session_end(run, ENDS_IN_RESTART, PHASE_LEAVING, &why);
    }
}

void flow_confirm(session *run) {
    job_list reports = TAILQ_HEAD_INITIALIZER(reports);
    failure why;
    const trouble outcome = outlet_poll(run->out, &reports, &why);
    for (job *record; (record = jobs_pop(&reports));) {
        run->reported_at = run->now;
        if (record->delivery_error) {
            take_failed_delivery(run, record);
        }
        partition *home = ledger_owner(run->owner->book, record->mark.epoch);
        if (home) {
            account_confirm(home->records, record->mark, !record->delivery_error);
        } else {
            job_free(record);
        }
    }
    session_take_trouble(run, outcome, &why);
}

static void count(session *run, const job *record, double unix_time) {
    metrics *all = run->owner->plan.metrics;
    if (record->outcome == JOB_DEAD_LETTER) {
        const char *code = reject_name(record->code);
        metrics_count_dead_letter(all, record->code);
        log_once(run->owner->log, LOG_LEVEL_WARNING, code,
                 "%s, partition %d, offset %lld went to %s as %s; further ones of this kind are only counted",
                 record->source.topic, record->source.partition, (long long)record->source.offset,
                 run->owner->settings->dead_letter_topic, code);
    } else {
        metrics_add(all,
                    record->outcome == JOB_RESULT    ? COUNT_RESULTS
                    : record->outcome == JOB_SKIPPED ? COUNT_SKIPPED
                                                     : COUNT_TOMBSTONES,
                    1);
    }
    metrics_observe_latency(all, run->now - record->read_at,
                            record->timestamp ? fmax(0, unix_time - (double)record->timestamp * 1e-3) : -1);
}

void flow_settle(session *run) {
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    const double unix_time = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        for (job *record; (record = account_settle(each->records));) {
            if (record->outcome != JOB_GAP) {
                count(run, record, unix_time);
            }
            each->held -= record->held;
            job_free(record);
        }
    }
}
