/* When `run --drain` is done, and when it gives up. */
#ifndef WORKER_KAFKA_SESSION_DRAIN_H
#define WORKER_KAFKA_SESSION_DRAIN_H

#include "worker/kafka/session/state.h"

/* Call it once this worker has read and committed all that it can. It returns whether the whole input has been, and
 * ends the session if it never will be. */
bool drain_is_complete(kafka_session *session);

/* Ends the session if a dependency has been down, or nothing has moved, for too long. `outage` names the one that is
 * down, or is NULL. */
void drain_check_progress(kafka_session *session, const char *outage);

#endif
