/*
 * When delivered records count, and when a revoked partition can go.
 *
 * At least once, a record counts as soon as it and all before it are delivered. Exactly once, it counts when its
 * transaction is committed, and is kept until then: after an abort the same results are sent again, so nothing is
 * read or tagged twice and the consumer never has to seek. If the partition has another owner by then, the group
 * refuses the offsets, and that transaction is aborted too.
 */
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/session/session_state.h"

static const double TRANSACTION_SECONDS = 0.1;

/* The whole group waits for a revoked partition. After this long it goes, and its last results are made again. */
static const double HANDOVER_SECONDS = 10;

static partition *partition_at(const session *run, size_t index) {
    return ledger_owner_at(run->owner->book, index);
}

static bool open_transaction(session *run) {
    if (run->now < run->transaction_since) {
        session_wake_at(run, run->transaction_since);
        return false;
    }
    rd_kafka_error_t *cause = rd_kafka_begin_transaction(client_handle(outlet_client(run->out)));
    if (cause) {
        failure why;
        session_take_trouble(run, advise_on(run->owner->settings, cause, &why) ? TROUBLE_REFUSAL : TROUBLE_FATAL, &why);
        return false;
    }
    run->transaction = TRANSACTION_OPEN;
    run->transaction_since = run->now;
    session_wake_at(run, run->now + TRANSACTION_SECONDS);
    return true;
}

bool commits_allow_release(session *run) {
    if (run->agent && run->transaction == TRANSACTION_NONE) {
        return open_transaction(run);
    }
    return !run->doomed && (!run->agent || run->transaction == TRANSACTION_OPEN);
}

static void end_transaction(session *run) {
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(8);
    const partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        if (each->in_transaction) {
            rd_kafka_topic_partition_list_add(offsets, each->topic, each->number)->offset =
                account_committable(each->records);
        }
    }
    transactor_end(run->agent, offsets, run->doomed ? NULL : intake_credentials(run->in));
    run->transaction = TRANSACTION_ENDING;
}

static void take_outcome(session *run, transaction_outcome outcome, const failure *why) {
    const bool committed = outcome == TRANSACTION_COMMITTED;
    partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        each->in_transaction = false;
        if (!committed) {
            account_recall(each->records);
        }
    }
    flow_settle(run);
    metrics_add(run->owner->plan.metrics, committed ? COUNT_COMMITS : COUNT_FAILED_COMMITS, 1);
    if (outcome == TRANSACTION_ABORTED && !run->aborting && run->ending == ENDS_WELL) {
        log_info(run->owner->log, "a transaction was aborted, and its results will be sent again: %s", why->message);
    }
    run->aborting = !committed;
    run->doomed = !committed && run->phase >= PHASE_FLUSHING;
    run->transaction = TRANSACTION_NONE;
    run->transaction_since = committed ? run->now : run->now + TRANSACTION_SECONDS;
    if (outcome == TRANSACTION_BROKEN || outcome == TRANSACTION_REFUSED) {
        session_take_trouble(run, outcome == TRANSACTION_BROKEN ? TROUBLE_FATAL : TROUBLE_REFUSAL, why);
    }
}

static void advance_transaction(session *run) {
    if (run->transaction == TRANSACTION_ENDING) {
        failure why;
        const transaction_outcome outcome = transactor_poll(run->agent, &why);
        if (outcome != TRANSACTION_BUSY) {
            take_outcome(run, outcome, &why);
        }
    }
    if (run->transaction == TRANSACTION_OPEN) {
        const double due = run->transaction_since + TRANSACTION_SECONDS;
        if (run->now >= due || run->doomed || run->phase >= PHASE_FLUSHING || intake_membership(run->in)->revoking) {
            run->transaction = TRANSACTION_SEALED;
        } else {
            session_wake_at(run, due);
        }
    }
    if (run->transaction == TRANSACTION_SEALED && !outlet_in_flight(run->out)) {
        end_transaction(run);
    }
}

static void hand_over_when_safe(session *run) {
    const membership *member = intake_membership(run->in);
    bool in_flight = false, in_transaction = false;
    const partition *each;
    for (size_t i = 0; (each = partition_at(run, i)); i++) {
        in_flight |= each->leaving && account_unconfirmed(each->records);
        in_transaction |= each->leaving && each->in_transaction;
    }
    const bool may_wait =
        !member->lost && run->phase < PHASE_LEAVING && run->now < member->changed_at + HANDOVER_SECONDS;
    if (!may_wait || (!in_flight && !in_transaction)) {
        /* Its results must not be committed without its offsets. */
        run->doomed |= in_transaction;
        intake_hand_over(run->in);
    }
}

void commits_advance(session *run) {
    if (run->agent) {
        advance_transaction(run);
    } else {
        flow_settle(run);
        intake_store_offsets(run->in);
    }
    if (intake_membership(run->in)->revoking) {
        hand_over_when_safe(run);
    }
}

bool commits_are_complete(const session *run) {
    return !outlet_in_flight(run->out) && run->transaction == TRANSACTION_NONE && intake_is_committed(run->in);
}
