#ifndef WORKER_KAFKA_CLIENT_OAUTH_TOKEN_H
#define WORKER_KAFKA_CLIENT_OAUTH_TOKEN_H

#include <librdkafka/rdkafka.h>

#include "worker/base/failure.h"

/* Gives the client the OAUTHBEARER token that the file holds now. librdkafka asks again when four fifths of the
 * token's life have passed, or ten seconds after a failure. */
bool token_refresh(rd_kafka_t *handle, const char *path, failure *error);

#endif
