/* Makes a partition wait, in place of filling the dead-letter topic, when this user may have lost the right to read its
 * schemas. consumer/unknown_schemas.h has the rule. */
#ifndef WORKER_KAFKA_SESSION_SCHEMA_DENIAL_H
#define WORKER_KAFKA_SESSION_SCHEMA_DENIAL_H

#include "worker/kafka/session/state.h"

/* Call it for each task that comes back. It turns a rejection into TASK_WAITING if the record has to wait. */
void schema_denial_note(kafka_session *session, partition *source, input_message *record);

/* Whether a parked record that waits for this reason has turned out to be at fault itself. */
bool schema_denial_is_ruled_out(const kafka_session *session, const partition *source, const input_message *record);

/* Reports the partitions that wait for this reason. Returns whether some parked records are to be read again. */
bool schema_denial_tick(kafka_session *session);

#endif
