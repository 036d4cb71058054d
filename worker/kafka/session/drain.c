#include "worker/kafka/session/drain.h"

#include <inttypes.h>

/* Longer than the session timeout of a killed member, and than the model needs for the largest record. */
static const double STANDSTILL_SECONDS = 300;

static const double CHECK_SECONDS = 0.25;

/* Another member may be reading the other partitions. It may also be dead, and keep them until its session times out.
 */
static bool others_are_done(kafka_session *session) {
    drain_progress *drain = &session->drain;
    if (session->now < drain->check_at) {
        session_wake_at(session, drain->check_at);
        return false;
    }
    drain->check_at = session->now + CHECK_SECONDS;
    const int64_t backlog = consumer_count_others_backlog(session->consumer);
    if (backlog > 0 && backlog != drain->others_backlog) {
        log_once(session->worker->log, LOG_LEVEL_INFO, "drain",
                 "waiting for other members of the group %s, whose "
                 "partitions have %" PRId64 " records to go",
                 session->worker->settings->group, backlog);
        drain->others_backlog = backlog;
        session->worker->moved_at = session->now;
    }
    return backlog == 0;
}

bool drain_is_complete(kafka_session *session) {
    const partition *each;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        if (each->blocked) {
            failure why;
            fail(&why, "%s, partition %d was not read to its end", each->topic, each->number);
            session_end(session, ENDS_IN_FAILURE, PHASE_LEAVING, &why);
            return false;
        }
    }
    return others_are_done(session);
}

void drain_check_progress(kafka_session *session, const char *outage) {
    drain_progress *drain = &session->drain;
    if (!outage) {
        drain->outage_since = 0;
    } else if (drain->outage_since == 0) {
        drain->outage_since = session->now;
    }
    failure why;
    if (outage && session->now - drain->outage_since > RETRY_SECONDS) {
        fail(&why, "no answer from %s for %d seconds. Giving up before the end of the input", outage, RETRY_SECONDS);
        session_end(session, ENDS_IN_FAILURE, PHASE_FLUSHING, &why);
    } else if (session->now - session->worker->moved_at > STANDSTILL_SECONDS) {
        fail(&why,
             "no record has been served for %.0f seconds. Giving up before the end of the input: check that its "
             "partitions have leaders, and that no other member of kafka.group is stuck",
             STANDSTILL_SECONDS);
        session_end(session, ENDS_IN_FAILURE, PHASE_FLUSHING, &why);
    }
}
