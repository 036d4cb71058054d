/*
 * At least once, a record counts as soon as it and all before it are delivered. Exactly once, it counts when its
 * transaction is committed, and is kept until then: after an abort the same results are sent again, so nothing is
 * read or tagged twice and the consumer never has to seek. If the partition has another owner by then, the group
 * refuses the offsets, and that transaction is aborted too.
 */
#include "worker/kafka/session/commits.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "worker/kafka/client/kafka_errors.h"

static const double TRANSACTION_SECONDS = 0.1;

/* Longer than a cluster takes to replace a coordinator. */
static const double STUCK_TRANSACTION_SECONDS = 30;

/* The whole group waits for a revoked partition. After this long it goes, and its last results are made again. */
static const double HANDOVER_SECONDS = 10;

/* A tombstone has no id, so it keeps its key. With results that are keyed by id, it deletes one only if that is the
 * same. */
static void check_key(kafka_worker *worker, const input_message *record) {
    const tagging_task *task = &record->task;
    if (worker->options.records->key != OUTPUT_KEY_ID) {
        return;
    }
    if (task->outcome == TASK_TAGGED && task->passthrough->id.data) {
        const ht_string id = task->passthrough->id, key = task->message.key;
        if (!key.data || key.length != id.length || memcmp(key.data, id.data, id.length) != 0) {
            worker->keys = KEYS_DIFFER_FROM_IDS;
        } else if (worker->keys == KEYS_UNSEEN) {
            worker->keys = KEYS_ARE_IDS;
        }
    } else if (task->outcome == TASK_TOMBSTONE && !task->message.value.data) {
        worker->unjudged_tombstones++;
    }
    if (worker->keys == KEYS_DIFFER_FROM_IDS && worker->unjudged_tombstones) {
        metrics_add(worker->metrics, COUNT_UNMATCHED_TOMBSTONES, worker->unjudged_tombstones);
        log_once(
            worker->log, LOG_LEVEL_WARNING, "output.key",
            "a tombstone keeps its input's key, but output.key = \"id\" gives results other keys, "
            "so compaction will not delete them. Set output.key = \"input\", or key the input by id; further ones are only counted");
    }
    if (worker->keys != KEYS_UNSEEN) {
        worker->unjudged_tombstones = 0;
    }
}

static void count_outcome(kafka_worker *worker, const input_message *record) {
    check_key(worker, record);
    const char *code = reject_name(record->task.code);
    switch (record->task.outcome) {
    case TASK_REJECTED:
        metrics_count_dead_letter(worker->metrics, record->task.code);
        log_once(worker->log, LOG_LEVEL_WARNING, code,
                 "%s, partition %d, offset %lld went to %s as %s; further ones of this kind are only counted",
                 record->source.topic, record->source.partition, (long long)record->source.offset,
                 worker->settings->dead_letter_topic, code);
        break;
    case TASK_TAGGED:
        metrics_add(worker->metrics, COUNT_RESULTS, 1);
        break;
    case TASK_SKIPPED:
        metrics_add(worker->metrics, COUNT_SKIPPED, 1);
        break;
    default:
        metrics_add(worker->metrics, COUNT_TOMBSTONES, 1);
    }
}

/* Counts and frees the records that are delivered with none missing before them. */
static void settle(kafka_session *session) {
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    const double unix_time = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        for (input_message *record; (record = partition_offsets_settle(each->records));) {
            if (!record->is_gap) {
                const double age = record->timestamp ? fmax(0, unix_time - (double)record->timestamp * 1e-3) : -1;
                count_outcome(session->worker, record);
                metrics_observe_latency(session->worker->metrics, session->now - record->read_at, age);
            }
            session->worker->moved_at = session->now;
            each->held -= record->held;
            input_message_free(record);
        }
    }
}

static bool open_transaction(kafka_session *session) {
    if (session->now < session->next_transaction_at) {
        session_wake_at(session, session->next_transaction_at);
        return false;
    }
    rd_kafka_error_t *cause = rd_kafka_begin_transaction(client_handle(producer_client(session->producer)));
    if (cause) {
        failure why;
        const bool refused = kafka_explain_error(session->worker->settings, cause, &why);
        session_handle_error(session, refused ? ERROR_REFUSAL : ERROR_FATAL, &why);
        return false;
    }
    session->transaction = TRANSACTION_OPEN;
    session->transaction_since = session->now;
    session_wake_at(session, session->now + TRANSACTION_SECONDS);
    return true;
}

bool commits_allow_sending(kafka_session *session) {
    if (session->transactor && session->transaction == TRANSACTION_NONE) {
        return open_transaction(session);
    }
    return !session->must_abort && (!session->transactor || session->transaction == TRANSACTION_OPEN);
}

static void end_transaction(kafka_session *session) {
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(8);
    const partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        if (each->in_transaction) {
            rd_kafka_topic_partition_list_add(offsets, each->topic, each->number)->offset =
                partition_offsets_committable(each->records);
        }
    }
    consumer_attach_metadata(session->consumer, offsets);
    transactor_end(session->transactor, offsets,
                   session->must_abort ? NULL : consumer_group_metadata(session->consumer));
    session->transaction = TRANSACTION_ENDING;
    session->transaction_since = session->now;
}

static void take_outcome(kafka_session *session, transaction_outcome outcome, const failure *why) {
    const bool committed = outcome == TRANSACTION_COMMITTED;
    partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        each->in_transaction = false;
        if (!committed) {
            partition_offsets_recall(each->records);
        }
    }
    settle(session);
    metrics_add(session->worker->metrics, committed ? COUNT_COMMITS : COUNT_FAILED_COMMITS, 1);
    if (outcome == TRANSACTION_ABORTED && !session->last_aborted && session->ending == ENDS_WELL) {
        log_info(session->worker->log, "a transaction was aborted, and its results will be sent again: %s",
                 why->message);
    }
    session->last_aborted = !committed;
    session->must_abort = !committed && session->phase >= PHASE_FLUSHING;
    session->transaction = TRANSACTION_NONE;
    session->next_transaction_at = committed ? session->now : session->now + TRANSACTION_SECONDS;
    if (outcome == TRANSACTION_BROKEN || outcome == TRANSACTION_REFUSED) {
        session_handle_error(session, outcome == TRANSACTION_BROKEN ? ERROR_FATAL : ERROR_REFUSAL, why);
    }
}

static void advance_transaction(kafka_session *session) {
    if (session->transaction == TRANSACTION_ENDING) {
        failure why;
        const transaction_outcome outcome = transactor_poll(session->transactor, &why);
        if (outcome != TRANSACTION_BUSY) {
            take_outcome(session, outcome, &why);
        }
    }
    if (session->transaction == TRANSACTION_OPEN) {
        const double due = session->transaction_since + TRANSACTION_SECONDS;
        if (session->now >= due || session->must_abort || session->phase >= PHASE_FLUSHING ||
            consumer_membership(session->consumer)->revoking) {
            session->transaction = TRANSACTION_SEALED;
        } else {
            session_wake_at(session, due);
        }
    }
    if (session->transaction == TRANSACTION_SEALED && !producer_in_flight(session->producer)) {
        end_transaction(session);
    }
}

static void hand_over_when_safe(kafka_session *session) {
    const membership *member = consumer_membership(session->consumer);
    bool in_flight = false, in_transaction = false;
    const partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        in_flight |= each->leaving && partition_offsets_unconfirmed(each->records);
        in_transaction |= each->leaving && each->in_transaction;
    }
    const bool may_wait =
        !member->lost && session->phase < PHASE_LEAVING && session->now < member->changed_at + HANDOVER_SECONDS;
    if (!may_wait || (!in_flight && !in_transaction)) {
        /* Its results must not be committed without its offsets. */
        session->must_abort |= in_transaction;
        consumer_hand_over(session->consumer);
    }
}

void commits_advance(kafka_session *session) {
    if (session->transactor) {
        advance_transaction(session);
    } else {
        settle(session);
        consumer_store_offsets(session->consumer);
    }
    if (consumer_membership(session->consumer)->revoking) {
        hand_over_when_safe(session);
    }
}

/* In librdkafka 2.14, sending the offsets can block for ever after a coordinator's broker was killed.
 * The next producer has the same transactional id, which fences this one. */
void commits_check_transaction(kafka_session *session, bool brokers_answer) {
    if (session->transaction != TRANSACTION_ENDING) {
        return;
    }
    if (!brokers_answer) {
        session->transaction_since = session->now;
    } else if (session->phase < PHASE_LEAVING &&
               session->now - session->transaction_since > STUCK_TRANSACTION_SECONDS) {
        failure why;
        fail(&why, "a transaction has not ended for %.0f seconds", STUCK_TRANSACTION_SECONDS);
        session->transaction = TRANSACTION_NONE;
        session->must_abort = true;
        session_end(session, ENDS_IN_RESTART, PHASE_LEAVING, &why);
    }
}

bool commits_are_complete(const kafka_session *session) {
    return !producer_in_flight(session->producer) && session->transaction == TRANSACTION_NONE &&
           consumer_is_committed(session->consumer);
}
