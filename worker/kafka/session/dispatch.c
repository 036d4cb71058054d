/*
 * Two budgets are shared among the partitions that use them. One is of text that waits for the model: enough to
 * fill its next batches, and little enough to be finished when the worker stops. The other is of memory, for
 * results that wait for older ones or for the broker. A partition that has nothing in flight may always read one
 * record, however large, so none can starve.
 */
#include "worker/kafka/session/dispatch.h"

#include "worker/kafka/producer/output_message.h"

static void start_work(kafka_session *session, partition *source, input_message *record, task_list *tasks) {
    record->work = task_estimate_text(&record->task, source->text_share);
    record->sampled = fail_fast_sample(&session->worker->sample);
    source->work += record->work;
    TAILQ_INSERT_TAIL(tasks, &record->task, link);
}

static void update_held(partition *source, input_message *record) {
    source->held -= record->held;
    record->held = input_message_size(record);
    source->held += record->held;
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

static void take_outcome(kafka_session *session, partition *source, input_message *record) {
    source->work -= record->work;
    if (record->task.outcome == TASK_WAITING) {
        TAILQ_INSERT_TAIL(&source->parked, &record->task, link);
    } else if (record->task.outcome == TASK_FAILED) {
        failure why;
        fail(&why, "%s. The records in flight stay uncommitted, and will be read again", task_reason(&record->task));
        session_end(session, ENDS_IN_FAILURE, PHASE_FLUSHING, &why);
        input_message_free(record);
    } else {
        task_update_text_share(&record->task, &source->text_share);
        update_held(source, record);
        partition_offsets_finish(source->records, record->mark);
    }
}

/* A record is tried again if the registry has finished a fetch since it was last read. */
static void retry_parked(kafka_session *session, uint64_t generation) {
    task_list again = TAILQ_HEAD_INITIALIZER(again);
    partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        for (tagging_task *task = TAILQ_FIRST(&each->parked), *next; task; task = next) {
            input_message *record = (input_message *)task;
            next = TAILQ_NEXT(task, link);
            if (record->task.schema_generation != generation) {
                TAILQ_REMOVE(&each->parked, &record->task, link);
                start_work(session, each, record, &again);
            }
        }
    }
    codec_pool_submit(session->worker->pool, &again);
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

void dispatch_collect(kafka_session *session, bool schema_news) {
    task_list done = TAILQ_HEAD_INITIALIZER(done);
    codec_pool_poll(session->worker->pool, &done);
    for (input_message *record; (record = input_messages_pop(&done));) {
        partition *source = session_partition_of(session, record);
        name_result_limit(record);
        if (record->sampled) {
            note_sample(&session->worker->sample, record, source != NULL);
            if (record->task.outcome == TASK_REJECTED) {
                session->rejected_at = session->now;
            }
        }
        if (source) {
            schema_news |= record->task.outcome == TASK_WAITING;
            take_outcome(session, source, record);
        } else {
            input_message_free(record);
        }
    }
    if (schema_news) {
        retry_parked(session, registry_take_news(session->worker->options.registry));
    }
}

static bool admit(kafka_session *session, partition *source, input_message *record, task_list *tasks, failure *error) {
    if (!partition_offsets_admit(source->records, source->next_offset, record, &record->mark)) {
        input_message_free(record);
        return fail_memory(error);
    }
    update_held(source, record);
    if (record->is_gap) {
        partition_offsets_finish(source->records, record->mark);
        return true;
    }
    if (input_message_header(record, TRUNCATED_HEADER).data) {
        rejection why;
        reject(&why, REJECT_CUT_SHORT, "it is a dead letter that had to be shortened: send the original again");
        task_reject(&record->task, &why);
    } else if (record->incomplete) {
        rejection why;
        reject(&why, REJECT_TOO_LARGE, "its headers cannot be read: librdkafka takes at most 100,000 in a record");
        task_reject(&record->task, &why);
    }
    record->task.lane = record->mark.epoch;
    record->result_limit = producer_limit(session->producer, false);
    start_work(session, source, record, tasks);
    metrics_add(session->worker->metrics, COUNT_READ, 1);
    return true;
}

typedef struct {
    size_t work, held;
} allowance;

static bool wants_to_read(const kafka_session *session, const partition *each) {
    return each->has_messages && !each->leaving && TAILQ_EMPTY(&each->parked) &&
           !(session->worker->options.drain && each->at_end);
}

static allowance share_budgets(const kafka_session *session) {
    size_t working = 0, holding = 0;
    const partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        working += each->work || wants_to_read(session, each);
        holding += each->held || wants_to_read(session, each);
    }
    return (allowance){1 + session->worker->work_budget / (working ? working : 1),
                       1 + session->worker->memory_budget / (holding ? holding : 1)};
}

static bool read_partition(kafka_session *session, partition *from, allowance share, task_list *tasks, failure *error) {
    while (wants_to_read(session, from)) {
        /* Nothing is sent until the fail-fast sample is complete, so the budget must not stop it. */
        if (from->work >= share.work || (from->held >= share.held && !fail_fast_wants_more(&session->worker->sample))) {
            session->behind |= from->held < share.held / 2;
            break;
        }
        input_message *record;
        if (!consumer_read(session->consumer, from, session->now, &record, error)) {
            return false;
        }
        if (record && !admit(session, from, record, tasks, error)) {
            return false;
        }
    }
    return true;
}

void dispatch_read(kafka_session *session) {
    task_list tasks = TAILQ_HEAD_INITIALIZER(tasks);
    const allowance share = share_budgets(session);
    failure error;
    partition *each;
    session->behind = false;
    for (size_t i = 0; session->phase == PHASE_RUNNING && (each = session_partition(session, i)); i++) {
        if (!read_partition(session, each, share, &tasks, &error)) {
            session_end(session, ENDS_IN_FAILURE, PHASE_FLUSHING, &error);
        }
    }
    codec_pool_submit(session->worker->pool, &tasks);
}
