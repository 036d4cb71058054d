/* Records on their way from the consumer to the codec pool, and back from it with their outcomes. */
#ifndef WORKER_KAFKA_SESSION_DISPATCH_H
#define WORKER_KAFKA_SESSION_DISPATCH_H

#include "worker/kafka/session/state.h"

/* Reads from each partition as much as its share of the budgets allows, and submits it to the pool. */
void dispatch_read(kafka_session *session);

/* Takes back the records that the pool has finished. With `schema_news`, those that wait for a schema are retried. */
void dispatch_collect(kafka_session *session, bool schema_news);

/* Frees the records that a session which has ended had not finished collecting. */
void dispatch_close(kafka_session *session);

#endif
