#ifndef WORKER_KAFKA_CLIENT_OAUTH_TOKEN_H
#define WORKER_KAFKA_CLIENT_OAUTH_TOKEN_H

#include <librdkafka/rdkafka.h>

#include "worker/kafka/client/settings.h"

/* SASL extensions, as in "logicalCluster=lkc-1,identityPoolId=pool-2". */
#define EXTENSIONS_PROPERTY "sasl.oauthbearer.extensions"

/* Gives the client the OAUTHBEARER token that kafka.token_file holds now. librdkafka asks again when four fifths of the
 * token's life have passed, or ten seconds after a failure. */
bool token_refresh(rd_kafka_t *handle, const kafka_settings *settings, failure *error);

#endif
