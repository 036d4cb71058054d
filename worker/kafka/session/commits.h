/* When the offsets of delivered records are committed, and when a revoked partition can be handed over. */
#ifndef WORKER_KAFKA_SESSION_COMMITS_H
#define WORKER_KAFKA_SESSION_COMMITS_H

#include "worker/kafka/session/state.h"

/* Whether results may be sent now. It opens a transaction if one is needed. */
bool commits_allow_sending(kafka_session *session);

void commits_advance(kafka_session *session);

/* Call it now and then. It ends the session if a transaction does not end although the brokers answer. */
void commits_check_transaction(kafka_session *session, bool brokers_answer);

/* Whether all that has been sent is delivered and committed. */
bool commits_are_complete(const kafka_session *session);

#endif
