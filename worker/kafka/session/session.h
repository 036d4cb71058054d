/* One session: it connects, runs the loop of the Kafka thread until there is a reason to end, and disconnects. */
#ifndef WORKER_KAFKA_SESSION_SESSION_H
#define WORKER_KAFKA_SESSION_SESSION_H

#include "worker/kafka/session/state.h"

/* A failure or a restart is logged. `error` says why the session ended, unless it ended well. */
session_ending session_run(kafka_worker *worker, failure *error);

#endif
