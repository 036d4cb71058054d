#include "worker/kafka/session/state.h"

#include <math.h>

partition *session_partition(const kafka_session *session, size_t index) {
    return offset_tracker_owner_at(session->worker->tracker, index);
}

partition *session_partition_of(const kafka_session *session, const input_message *record) {
    return offset_tracker_owner(session->worker->tracker, record->mark.epoch);
}

void session_wake_at(kafka_session *session, double time) {
    session->wake_at = fmin(session->wake_at, time);
}

void session_enter(kafka_session *session, session_phase phase) {
    if (phase <= session->phase) {
        return;
    }
    if (session->phase == PHASE_RUNNING) {
        /* The supervisor counts from the signal, which may have come during a blocking call. */
        const double stop_time = supervisor_stop_time(session->worker->options.supervisor);
        session->ending_since = stop_time > 0 ? stop_time : session->now;
        supervisor_limit(session->worker->options.supervisor, true);
    }
    if (phase >= PHASE_LEAVING && session->phase < PHASE_LEAVING) {
        producer_purge(session->producer);
        consumer_leave(session->consumer);
    }
    session->phase = phase;
    session_wake_at(session, session->now);
}

void session_end(kafka_session *session, session_ending ending, session_phase phase, const failure *why) {
    if (ending > session->ending) {
        session->ending = ending;
        session->error = *why;
        /* Logged now, because what follows may hang until the supervisor ends the process. */
        if (ending == ENDS_IN_FAILURE) {
            log_error(session->worker->log, "%s", why->message);
            supervisor_expect(session->worker->options.supervisor, why->status);
        }
    }
    session_enter(session, phase);
}

void session_handle_error(kafka_session *session, error_class class, const failure *why) {
    if (class == ERROR_FATAL) {
        session_end(session, ENDS_IN_RESTART, PHASE_LEAVING, why);
    } else if (class == ERROR_REFUSAL) {
        session_end(session, ENDS_IN_FAILURE, PHASE_LEAVING, why);
    }
}
