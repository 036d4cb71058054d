/* The name under which a producer writes transactions. */
#ifndef WORKER_KAFKA_PRODUCER_TRANSACTIONAL_ID_H
#define WORKER_KAFKA_PRODUCER_TRANSACTIONAL_ID_H

#include "worker/kafka/client/client.h"

/* An id that no other worker has, for the caller to free; NULL if memory ran out. Unless it is a `throwaway`, it is
 * the user's own or follows group.instance.id, so that a restart ends its predecessor's transaction at once. */
char *transactional_id_new(const kafka_settings *settings, bool throwaway);

/* Registers the producer's id with the cluster, which aborts what an earlier holder left open. It blocks. */
bool transactional_id_register(kafka_client *producer, failure *error);

#endif
