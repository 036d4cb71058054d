/*
 * Records on their way: read, given to the codec pool, collected, released in order, confirmed, settled.
 *
 * Two budgets are shared among the partitions that use them. One is of text that waits for the model: enough to
 * fill its next batches, and little enough to be finished when the worker stops. The other is of memory, for
 * results that wait for older ones or for the broker. A partition that has nothing in flight may always read one
 * record, however large, so none can starve.
 */
#include <math.h>
#include <time.h>

#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/kafka/session/state.h"

/* A worker that is behind sends its results this often, in fewer and larger requests. One that is not, at once. */
static const double RELEASE_SECONDS = 0.05;

static partition *partition_at(const session *run, size_t index) {
    return offset_tracker_owner_at(run->owner->tracker, index);
}

static void start_work(session *run, partition *home, input_message *record, task_list *tasks) {
    record->work = task_estimate_text(&record->task, home->text_share);
    record->sampled = fail_fast_sample(&run->owner->sample);
    home->work += record->work;
    TAILQ_INSERT_TAIL(tasks, &record->task, link);
}

static void charge_memory(partition *home, input_message *record) {
    home->held -= record->held;
    record->held = input_message_size(record);
    home->held += record->held;
}

static void note_sample(fail_fast *sample, const input_message *record, bool counts) {
    if (!counts || record->task.outcome == TASK_WAITING || record->task.outcome == TASK_FAILED) {
        fail_fast_forget(sample);
    } else if (record->task.outcome == TASK_REJECTED) {
        fail_fast_note_failure(sample, record->task.code, record->task.reason);
    } else {
        fail_fast_note_success(sample);
    }
}

static void take_back(session *run, partition *home, input_message *record) {
    home->work -= record->work;
    if (record->task.outcome == TASK_WAITING) {
        TAILQ_INSERT_TAIL(&home->parked, &record->task, link);
    } else if (record->task.outcome == TASK_FAILED) {
        failure why;
        fail(&why, "%s. The records in flight stay uncommitted, and will be read again", task_reason(&record->task));
        session_end(run, ENDS_IN_FAILURE, PHASE_FLUSHING, &why);
        input_message_free(record);
    } else {
        task_update_text_share(&record->task, &home->text_share);
        charge_memory(home, record);
        partition_offsets_finish(home->records, record->mark);
    }
}

/* A job whose generation is old missed the news of its schema, or has just had it. */
static void retry_parked(session *run, uint64_t generation) {
    task_list again = TAILQ_HEAD_INITIALIZER(again);
    partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        for (tagging_task *task = TAILQ_FIRST(&each->parked), *next; task; task = next) {
            input_message *record = (input_message *)task;
            next = TAILQ_NEXT(task, link);
            if (record->task.schema_generation != generation) {
                TAILQ_REMOVE(&each->parked, &record->task, link);
                start_work(run, each, record, &again);
            }
        }
    }
    codec_pool_submit(run->owner->pool, &again);
}

/* The codec knows the size that a result may have, but not where that limit comes from. */
static void name_result_limit(input_message *record) {
    if (record->task.outcome == TASK_REJECTED && record->task.code == REJECT_RESULT_TOO_LARGE) {
        rejection why;
        reject(&why, REJECT_RESULT_TOO_LARGE,
               "its result would pass the output topic's limit of %zu bytes (the topic's max.message.bytes)",
               record->result_limit);
        task_reject(&record->task, &why);
    }
}

void flow_collect(session *run, bool schema_news) {
    task_list done = TAILQ_HEAD_INITIALIZER(done);
    codec_pool_poll(run->owner->pool, &done);
    for (input_message *record; (record = input_messages_pop(&done));) {
        partition *home = offset_tracker_owner(run->owner->tracker, record->mark.epoch);
        name_result_limit(record);
        if (record->sampled) {
            note_sample(&run->owner->sample, record, home != NULL);
            run->judged_at = record->task.outcome == TASK_REJECTED ? run->now : run->judged_at;
        }
        if (home) {
            schema_news |= record->task.outcome == TASK_WAITING;
            take_back(run, home, record);
        } else {
            input_message_free(record);
        }
    }
    if (schema_news) {
        retry_parked(run, registry_take_news(run->owner->plan.registry));
    }
}

static bool admit(session *run, partition *home, input_message *record, task_list *tasks, failure *error) {
    if (!partition_offsets_admit(home->records, home->next_offset, record, &record->mark)) {
        input_message_free(record);
        return fail_memory(error);
    }
    charge_memory(home, record);
    if (record->is_gap) {
        partition_offsets_finish(home->records, record->mark);
        return true;
    }
    if (input_message_header(record, TRUNCATED_HEADER).data) {
        rejection why;
        reject(&why, REJECT_CUT_SHORT, "it is a dead letter that had to be shortened: send the original again");
        task_reject(&record->task, &why);
    }
    record->task.lane = record->mark.epoch;
    record->result_limit = producer_limit(run->producer, false);
    start_work(run, home, record, tasks);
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

static bool read_partition(session *run, partition *from, allowance share, task_list *tasks, failure *error) {
    while (wants_to_read(run, from)) {
        /* The guard holds results back until it has its sample, so memory must not keep it from getting that. */
        if (from->work >= share.work || (from->held >= share.held && !fail_fast_wants_more(&run->owner->sample))) {
            run->behind |= from->held < share.held / 2;
            break;
        }
        input_message *record;
        if (!consumer_read(run->consumer, from, run->now, &record, error) ||
            (record && !admit(run, from, record, tasks, error))) {
            return false;
        }
    }
    return true;
}

void flow_read(session *run) {
    task_list tasks = TAILQ_HEAD_INITIALIZER(tasks);
    const allowance share = share_budgets(run);
    failure error;
    partition *each;
    run->behind = false;
    for (size_t i = 0; run->phase == PHASE_RUNNING && (each = partition_at(run, i)); i++) {
        if (!read_partition(run, each, share, &tasks, &error)) {
            session_end(run, ENDS_IN_FAILURE, PHASE_FLUSHING, &error);
        }
    }
    codec_pool_submit(run->owner->pool, &tasks);
}

/* False: nothing more can be sent in this round. */
static bool release_partition(session *run, partition *from) {
    for (input_message *record; (record = partition_offsets_next(from->records));) {
        const bool silent = record->task.outcome == TASK_SKIPPED || record->is_gap;
        if (!commits_allow_release(run) || (!silent && !producer_send(run->producer, record))) {
            return false;
        }
        from->in_transaction = run->transactor != NULL;
        run->released_at = run->now;
        partition_offsets_release(from->records);
        if (silent) {
            partition_offsets_confirm(from->records, record->mark, true);
            session_wake_at(run, run->now);
        } else if (record->delivery_error) {
            return false; /* Nothing may overtake it. */
        }
    }
    return true;
}

void flow_release(session *run) {
    if (run->phase > PHASE_FINISHING || run->owner->sample.state != FAIL_FAST_PASSED) {
        return;
    }
    if (run->behind && run->now < run->released_at + RELEASE_SECONDS) {
        session_wake_at(run, run->released_at + RELEASE_SECONDS);
        return;
    }
    if (!producer_in_flight(run->producer)) {
        run->reported_at = run->now;
    }
    partition *each;
    for (size_t i = 0; (each = partition_at(run, i)) && (each->leaving || release_partition(run, each)); i++) {
    }
}

/* A topic that seems to be gone, or to have a lower limit, is looked up again by the next session. */
static bool deserves_second_look(session *run, const input_message *record) {
    if (record->delivery_error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
        run->refused_limit = producer_limit(run->producer, record->task.outcome == TASK_REJECTED);
        return run->refused_limit != run->owner->refused_limit;
    }
    return record->delivery_error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           record->delivery_error == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
}

static void take_failed_delivery(session *run, const input_message *record) {
    failure why;
    const bool refused = kafka_explain(run->owner->settings, record->delivery_error,
                                       producer_topic_of(run->producer, record), NULL, &why);
    run->must_abort = true;
    if (refused && !deserves_second_look(run, record)) {
        session_end(run, ENDS_IN_FAILURE, PHASE_LEAVING, &why);
    } else if (refused || (!run->transactor && run->phase < PHASE_LEAVING)) {
        fail(&why, "a message for %s was not delivered (%s)", producer_topic_of(run->producer, record),
             rd_kafka_err2str(record->delivery_error));
        session_end(run, ENDS_IN_RESTART, PHASE_LEAVING, &why);
    }
}

void flow_confirm(session *run) {
    task_list reports = TAILQ_HEAD_INITIALIZER(reports);
    failure why;
    const error_class outcome = producer_poll(run->producer, &reports, &why);
    for (input_message *record; (record = input_messages_pop(&reports));) {
        run->reported_at = run->now;
        if (record->delivery_error) {
            take_failed_delivery(run, record);
        }
        partition *home = offset_tracker_owner(run->owner->tracker, record->mark.epoch);
        if (home) {
            partition_offsets_confirm(home->records, record->mark, !record->delivery_error);
        } else {
            input_message_free(record);
        }
    }
    session_take_error(run, outcome, &why);
}

static void count(session *run, const input_message *record, double unix_time) {
    metrics *all = run->owner->plan.metrics;
    if (record->task.outcome == TASK_REJECTED) {
        const char *code = reject_name(record->task.code);
        metrics_count_dead_letter(all, record->task.code);
        log_once(run->owner->log, LOG_LEVEL_WARNING, code,
                 "%s, partition %d, offset %lld went to %s as %s; further ones of this kind are only counted",
                 record->source.topic, record->source.partition, (long long)record->source.offset,
                 run->owner->settings->dead_letter_topic, code);
    } else {
        metrics_add(all,
                    record->task.outcome == TASK_TAGGED    ? COUNT_RESULTS
                    : record->task.outcome == TASK_SKIPPED ? COUNT_SKIPPED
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
        for (input_message *record; (record = partition_offsets_settle(each->records));) {
            if (!record->is_gap) {
                count(run, record, unix_time);
            }
            each->held -= record->held;
            input_message_free(record);
        }
    }
}
