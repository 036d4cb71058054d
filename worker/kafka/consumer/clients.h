/* The properties of a consumer's two clients. */
#ifndef WORKER_KAFKA_CONSUMER_CLIENTS_H
#define WORKER_KAFKA_CONSUMER_CLIENTS_H

#include "worker/kafka/consumer/consumer_types.h"

/* The one that joins the group and reads the input. */
kafka_client *member_client_new(const consumer_options *options, failure *error);

/* The one that asks for the group's offsets and for single records. */
kafka_client *probe_client_new(const consumer_options *options, failure *error);

#endif
