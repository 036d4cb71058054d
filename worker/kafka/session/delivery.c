#include "worker/kafka/session/delivery.h"

#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/session/commits.h"

/* A worker that is behind sends its results this often, in fewer and larger requests. One that is not, at once. */
static const double SEND_SECONDS = 0.05;

/* False: nothing more can be sent in this round. */
static bool send_partition(kafka_session *session, partition *from) {
    for (input_message *record; (record = partition_offsets_next(from->records));) {
        const bool silent = record->task.outcome == TASK_SKIPPED || record->is_gap;
        if (!commits_allow_sending(session)) {
            return false;
        }
        if (!silent && !producer_send(session->producer, record)) {
            return false;
        }
        from->in_transaction = session->transactor != NULL;
        session->sent_at = session->now;
        partition_offsets_release(from->records);
        if (silent) {
            partition_offsets_confirm(from->records, record->mark, true);
            session_wake_at(session, session->now);
        } else if (record->delivery_error) {
            return false; /* Nothing may overtake it. */
        }
    }
    return true;
}

void delivery_send(kafka_session *session) {
    if (session->phase > PHASE_FINISHING || session->worker->sample.state != FAIL_FAST_PASSED) {
        return;
    }
    if (session->behind && session->now < session->sent_at + SEND_SECONDS) {
        session_wake_at(session, session->sent_at + SEND_SECONDS);
        return;
    }
    if (!producer_in_flight(session->producer)) {
        session->reported_at = session->now;
    }
    partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        if (!each->leaving && !send_partition(session, each)) {
            break;
        }
    }
}

/* A topic that seems to be gone, or to have a lower limit, is looked up again by the next session. */
static bool needs_new_metadata(kafka_session *session, const input_message *record) {
    if (record->delivery_error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
        session->refused_limit = producer_limit(session->producer, record->task.outcome == TASK_REJECTED);
        return session->refused_limit != session->worker->refused_limit;
    }
    return record->delivery_error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           record->delivery_error == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
}

static void take_failed_delivery(kafka_session *session, const input_message *record) {
    failure why;
    const bool refused = kafka_explain(session->worker->settings, record->delivery_error,
                                       producer_topic_of(session->producer, record), NULL, &why);
    session->must_abort = true;
    if (refused && !needs_new_metadata(session, record)) {
        session_end(session, ENDS_IN_FAILURE, PHASE_LEAVING, &why);
    } else if (refused || (!session->transactor && session->phase < PHASE_LEAVING)) {
        fail(&why, "a message for %s was not delivered (%s)", producer_topic_of(session->producer, record),
             rd_kafka_err2str(record->delivery_error));
        session_end(session, ENDS_IN_RESTART, PHASE_LEAVING, &why);
    }
}

void delivery_take_reports(kafka_session *session) {
    task_list reports = TAILQ_HEAD_INITIALIZER(reports);
    failure why;
    const error_class outcome = producer_poll(session->producer, &reports, &why);
    for (input_message *record; (record = input_messages_pop(&reports));) {
        session->reported_at = session->now;
        if (record->delivery_error) {
            take_failed_delivery(session, record);
        }
        partition *source = session_partition_of(session, record);
        if (source) {
            partition_offsets_confirm(source->records, record->mark, !record->delivery_error);
        } else {
            input_message_free(record);
        }
    }
    session_handle_error(session, outcome, &why);
}
