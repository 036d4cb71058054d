/*
 * When delivered records count, and when a revoked partition can go.
 *
 * At least once, a record counts as soon as it and all before it are delivered. Exactly once, it counts when its
 * transaction is committed, and is kept until then: after an abort the same results are sent again, so nothing is
 * read or tagged twice and the consumer never has to seek. If the partition has another owner by then, the group
 * refuses the offsets, and that transaction is aborted too.
 */
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/session/state.h"

static const double TRANSACTION_SECONDS = 0.1;

/* The whole group waits for a revoked partition. After this long it goes, and its last results are made again. */
static const double HANDOVER_SECONDS = 10;

static partition *partition_at(const session *run, size_t index) {
    return offset_tracker_owner_at(run->owner->tracker, index);
}

static bool open_transaction(session *run) {
    if (run->now < run->transaction_since) {
        session_wake_at(run, run->transaction_since);
        return false;
    }
    rd_kafka_error_t *cause = rd_kafka_begin_transaction(client_handle(producer_client(run->producer)));
    if (cause) {
        failure why;
        session_take_error(run, kafka_explain_error(run->owner->settings, cause, &why) ? ERROR_REFUSAL : ERROR_FATAL,
                           &why);
        return false;
    }
    run->transaction = TRANSACTION_OPEN;
    run->transaction_since = run->now;
    session_wake_at(run, run->now + TRANSACTION_SECONDS);
    return true;
}

bool commits_allow_release(session *run) {
    if (run->transactor && run->transaction == TRANSACTION_NONE) {
        return open_transaction(run);
    }
    return !run->must_abort && (!run->transactor || run->transaction == TRANSACTION_OPEN);
}

static void end_transaction(session *run) {
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(8);
    const partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        if (each->in_transaction) {
            rd_kafka_topic_partition_list_add(offsets, each->topic, each->number)->offset =
                partition_offsets_committable(each->records);
        }
    }
    transactor_end(run->transactor, offsets, run->must_abort ? NULL : consumer_credentials(run->consumer));
    run->transaction = TRANSACTION_ENDING;
}

static void take_outcome(session *run, transaction_outcome outcome, const failure *why) {
    const bool committed = outcome == TRANSACTION_COMMITTED;
    partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        each->in_transaction = false;
        if (!committed) {
            partition_offsets_recall(each->records);
        }
    }
    flow_settle(run);
    metrics_add(run->owner->plan.metrics, committed ? COUNT_COMMITS : COUNT_FAILED_COMMITS, 1);
    if (outcome == TRANSACTION_ABORTED && !run->aborting && run->ending == ENDS_WELL) {
        log_info(run->owner->log, "a transaction was aborted, and its results will be sent again: %s", why->message);
    }
    run->aborting = !committed;
    run->must_abort = !committed && run->phase >= PHASE_FLUSHING;
    run->transaction = TRANSACTION_NONE;
    run->transaction_since = committed ? run->now : run->now + TRANSACTION_SECONDS;
    if (outcome == TRANSACTION_BROKEN || outcome == TRANSACTION_REFUSED) {
        session_take_error(run, outcome == TRANSACTION_BROKEN ? ERROR_FATAL : ERROR_REFUSAL, why);
    }
}

static void advance_transaction(session *run) {
    if (run->transaction == TRANSACTION_ENDING) {
        failure why;
        const transaction_outcome outcome = transactor_poll(run->transactor, &why);
        if (outcome != TRANSACTION_BUSY) {
            take_outcome(run, outcome, &why);
        }
    }
    if (run->transaction == TRANSACTION_OPEN) {
        const double due = run->transaction_since + TRANSACTION_SECONDS;
        if (run->now >= due || run->must_abort || run->phase >= PHASE_FLUSHING ||
            consumer_membership(run->consumer)->revoking) {
            run->transaction = TRANSACTION_SEALED;
        } else {
            session_wake_at(run, due);
        }
    }
    if (run->transaction == TRANSACTION_SEALED && !producer_in_flight(run->producer)) {
        end_transaction(run);
    }
}

static void hand_over_when_safe(session *run) {
    const membership *member = consumer_membership(run->consumer);
    bool in_flight = false, in_transaction = false;
    const partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        in_flight |= each->leaving && partition_offsets_unconfirmed(each->records);
        in_transaction |= each->leaving && each->in_transaction;
    }
    const bool may_wait =
        !member->lost && run->phase < PHASE_LEAVING && run->now < member->changed_at + HANDOVER_SECONDS;
    if (!may_wait || (!in_flight && !in_transaction)) {
        /* Its results must not be committed without its offsets. */
        run->must_abort |= in_transaction;
        consumer_hand_over(run->consumer);
    }
}

void commits_advance(session *run) {
    if (run->transactor) {
        advance_transaction(run);
    } else {
        flow_settle(run);
        consumer_store_offsets(run->consumer);
    }
    if (consumer_membership(run->consumer)->revoking) {
        hand_over_when_safe(run);
    }
}

bool commits_are_complete(const session *run) {
    return !producer_in_flight(run->producer) && run->transaction == TRANSACTION_NONE &&
           consumer_is_committed(run->consumer);
}
