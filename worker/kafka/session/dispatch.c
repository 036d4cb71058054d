/*
 * Two budgets are shared among the partitions that use them. One is of text that waits for the model: enough to
 * fill its next batches, and little enough to be finished when the worker stops. The other is of memory, for
 * results that wait for older ones or for the broker. A partition that has nothing in flight may always read one
 * record, so none can starve.
 *
 * Above both stands the budget for all records in flight. A record that does not fit waits, and no other passes it.
 */
#include "worker/kafka/session/dispatch.h"

#include <malloc.h>

#include "worker/base/clock.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/kafka/session/schema_denial.h"

enum { LARGE_SCRATCH_BYTES = 32 << 20 };

static const double LIMITS_RETRY_SECONDS = 2;

static void start_work(kafka_session *session, partition *source, input_message *record, task_list *tasks) {
    record->work = task_estimate_text(&record->task, source->text_share);
    record->sampled = fail_fast_sample(&session->worker->sample);
    source->work += record->work;
    source->scratch += record->scratch;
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
    source->scratch -= record->scratch;
    if (record->scratch >= LARGE_SCRATCH_BYTES) {
        malloc_trim(0); /* glibc would keep its small blocks, and the next record is about to get their budget. */
    }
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

/* A record is tried again if the registry has finished a fetch since it was last read, or if its rejection can
 * now stand. */
static void retry_parked(kafka_session *session, uint64_t generation) {
    task_list again = TAILQ_HEAD_INITIALIZER(again);
    partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        for (tagging_task *task = TAILQ_FIRST(&each->parked), *next; task; task = next) {
            input_message *record = (input_message *)task;
            next = TAILQ_NEXT(task, link);
            if (record->task.schema_generation != generation || schema_denial_is_ruled_out(session, each, record)) {
                TAILQ_REMOVE(&each->parked, &record->task, link);
                start_work(session, each, record, &again);
            }
        }
    }
    codec_pool_submit(session->worker->pool, &again);
}

/* The codec knows the size that a result may have, but not where that limit comes from. */
static void name_result_limit(const kafka_session *session, input_message *record) {
    if (record->task.outcome == TASK_REJECTED && record->task.code == REJECT_RESULT_TOO_LARGE) {
        rejection why;
        reject(&why, REJECT_RESULT_TOO_LARGE, "its result would pass the output topic's limit of %zu bytes (%s)",
               record->result_limit,
               producer_knows_limit(session->producer, false) ? "the topic's max.message.bytes"
                                                              : "assumed: see message.max.bytes in kafka.properties");
        task_reject(&record->task, &why);
    }
}

static bool is_result_too_large(const input_message *record) {
    return record->task.outcome == TASK_REJECTED && record->task.code == REJECT_RESULT_TOO_LARGE;
}

/* Whether the record is about to be refused or shortened for a limit that may have been raised before it was sent. */
static bool needs_fresh_limits(const kafka_session *session, const input_message *record) {
    if (record->task.outcome != TASK_REJECTED || session->limits_read_at >= record->read_at) {
        return false;
    }
    return is_result_too_large(record) ||
           output_message_dead_letter_size(record) > producer_limit(session->producer, true);
}

static void refresh_limits(kafka_session *session, task_list *done) {
    if (TAILQ_EMPTY(&session->oversized) || session->now < session->limits_retry_at) {
        return;
    }
    if (producer_refresh_limits(session->producer)) {
        session->limits_read_at = session->now;
        TAILQ_CONCAT(done, &session->oversized, link);
    } else {
        session->limits_retry_at = clock_seconds() + LIMITS_RETRY_SECONDS;
    }
}

/* Its partition is still charged for it. */
static void tag_again(kafka_session *session, input_message *record) {
    const tagging_task fresh = {
        .message = record->task.message, .source = record->task.source, .lane = record->task.lane};
    task_destroy(&record->task);
    record->task = fresh;
    record->result_limit = producer_limit(session->producer, false);
    task_list tasks = TAILQ_HEAD_INITIALIZER(tasks);
    TAILQ_INSERT_TAIL(&tasks, &record->task, link);
    codec_pool_submit(session->worker->pool, &tasks);
}

static void collect_record(kafka_session *session, partition *source, input_message *record) {
    if (source && is_result_too_large(record) && record->result_limit < producer_limit(session->producer, false)) {
        tag_again(session, record);
        return;
    }
    name_result_limit(session, record);
    if (source && needs_fresh_limits(session, record)) {
        TAILQ_INSERT_TAIL(&session->oversized, &record->task, link);
        session_wake_at(session, session->limits_retry_at);
        return;
    }
    if (source) {
        schema_denial_note(session, source, record);
    }
    if (record->sampled) {
        note_sample(&session->worker->sample, record, source != NULL);
        if (record->task.outcome == TASK_REJECTED) {
            session->rejected_at = session->now;
        }
    }
    if (source) {
        take_outcome(session, source, record);
    } else {
        input_message_free(record);
    }
}

void dispatch_collect(kafka_session *session, bool schema_news) {
    task_list done = TAILQ_HEAD_INITIALIZER(done);
    refresh_limits(session, &done);
    codec_pool_poll(session->worker->pool, &done);
    for (input_message *record; (record = input_messages_pop(&done));) {
        partition *source = session_partition_of(session, record);
        collect_record(session, source, record);
        /* The registry may have answered before the record was parked, and any outcome may end a run of refusals. */
        schema_news |= source && !TAILQ_EMPTY(&source->parked);
    }
    if (schema_news) {
        retry_parked(session, registry_take_news(session->worker->options.registry));
    }
}

void dispatch_close(kafka_session *session) {
    for (input_message *record; (record = input_messages_pop(&session->oversized));) {
        if (record->sampled) {
            fail_fast_forget(&session->worker->sample); /* The sample outlives the session. */
        }
        input_message_free(record);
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
    if (record->task.message.value.data) {
        record->value_number = unknown_schemas_add(&source->unknown_schemas);
    }
    if (input_message_header(record, TRUNCATED_HEADER).data) {
        rejection why;
        reject(&why, REJECT_CUT_SHORT, "it is a dead letter that had to be shortened: send the original again");
        task_reject(&record->task, &why);
    } else if (record->incomplete && record->task.outcome == TASK_PENDING) {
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
    size_t work, held; /* For each partition. */
    size_t in_flight;  /* The memory that all of them use now. */
} allowance;

static bool wants_to_read(const kafka_session *session, const partition *each) {
    return partition_is_readable(each) && TAILQ_EMPTY(&each->parked) &&
           !(session->worker->options.drain && each->at_end);
}

static allowance share_budgets(const kafka_session *session) {
    size_t working = 0, holding = 0, in_flight = 0;
    const partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        working += each->work || wants_to_read(session, each);
        holding += each->held || wants_to_read(session, each);
        in_flight += each->held + each->scratch;
    }
    return (allowance){1 + session->worker->budgets.text / (working ? working : 1),
                       1 + session->worker->budgets.records / (holding ? holding : 1), in_flight};
}

/* The memory that a message needs. Its bytes are held twice for a moment: by librdkafka, and as our copy. */
static size_t memory_needed(const kafka_session *session, const rd_kafka_message_t *message, size_t *scratch) {
    *scratch = 0;
    if (!message->err && message->len <= session->worker->options.records->max_bytes) {
        *scratch = budgets_estimate_scratch((ht_string){message->payload, message->len});
    }
    return 2 * (message->key_len + message->len) + *scratch;
}

/* Only as much of its value is kept as a dead letter can hold. */
static input_message *take_as_too_large(kafka_session *session, partition *from, size_t needed) {
    input_message *record = consumer_take(from, producer_limit(session->producer, true), session->now);
    if (record) {
        rejection why;
        reject(&why, REJECT_TOO_LARGE,
               "it would take about %zu MiB of memory, and kafka.max_memory leaves %zu MiB for one record",
               needed >> 20U, session->worker->budgets.one_record >> 20U);
        task_reject(&record->task, &why);
    }
    return record;
}

/* Leaves the partition's peeked message where it is if it has to wait for memory. */
static bool read_peeked(kafka_session *session, partition *from, allowance *share, task_list *tasks, failure *error) {
    const worker_budgets *budgets = &session->worker->budgets;
    size_t scratch;
    const size_t needed = memory_needed(session, from->peeked, &scratch);
    const bool too_large = needed > budgets->one_record;
    if (share->in_flight && share->in_flight + (too_large ? 0 : needed) > budgets->in_flight) {
        session->waiting_epoch = partition_offsets_epoch(from->records);
        return true;
    }
    input_message *record =
        too_large ? take_as_too_large(session, from, needed) : consumer_take(from, SIZE_MAX, session->now);
    if (!record) {
        return fail_memory(error);
    }
    record->scratch = too_large ? 0 : scratch;
    if (!admit(session, from, record, tasks, error)) {
        return false;
    }
    share->in_flight += record->held + record->scratch;
    return true;
}

static bool read_partition(kafka_session *session, partition *from, allowance *share, task_list *tasks,
                           failure *error) {
    while (!session->waiting_epoch && wants_to_read(session, from)) {
        /* Nothing is sent until the fail-fast sample is complete, so the partition's share must not stop it. */
        if (from->work >= share->work ||
            (from->held >= share->held && !fail_fast_wants_more(&session->worker->sample))) {
            session->behind |= from->held < share->held / 2;
            break;
        }
        if (!consumer_peek(session->consumer, from, error)) {
            return false;
        }
        if (!from->peeked) {
            break;
        }
        if (!read_peeked(session, from, share, tasks, error)) {
            return false;
        }
    }
    return true;
}

void dispatch_read(kafka_session *session) {
    task_list tasks = TAILQ_HEAD_INITIALIZER(tasks);
    allowance share = share_budgets(session);
    const size_t count = offset_tracker_count(session->worker->tracker);
    /* Reading starts at the partition that waits for memory, so those before it cannot keep taking what is freed. */
    size_t first = 0;
    for (size_t i = 0; session->waiting_epoch && i < count; i++) {
        if (partition_offsets_epoch(session_partition(session, i)->records) == session->waiting_epoch) {
            first = i;
        }
    }
    session->waiting_epoch = 0;
    session->behind = false;
    for (size_t i = 0; session->phase == PHASE_RUNNING && i < count; i++) {
        failure error;
        if (!read_partition(session, session_partition(session, (first + i) % count), &share, &tasks, &error)) {
            session_end(session, ENDS_IN_FAILURE, PHASE_FLUSHING, &error);
        }
    }
    codec_pool_submit(session->worker->pool, &tasks);
}
