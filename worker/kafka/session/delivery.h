/* Finished records on their way to the producer, in the order of their offsets, and their delivery reports. */
#ifndef WORKER_KAFKA_SESSION_DELIVERY_H
#define WORKER_KAFKA_SESSION_DELIVERY_H

#include "worker/kafka/session/state.h"

void delivery_send(kafka_session *session);
void delivery_take_reports(kafka_session *session);

#endif
