/* Kafka's errors in plain words, each with the key that fixes it. */
#ifndef WORKER_KAFKA_CLIENT_KAFKA_ERRORS_H
#define WORKER_KAFKA_CLIENT_KAFKA_ERRORS_H

#include <librdkafka/rdkafka.h>

#include "worker/kafka/client/settings.h"

/* Errors of Kafka 4's group protocol, which older headers lack. */
enum { UNRELEASED_INSTANCE_ID = 111, INVALID_REGULAR_EXPRESSION = 128 };

/* Describes the error. `topic` and `detail` may be NULL. Returns whether it is a refusal: something that the user
 * has to change, and that no wait will cure. */
bool kafka_explain(const kafka_settings *settings, rd_kafka_resp_err_t code, const char *topic, const char *detail,
                   failure *out);

/* The same for an error object, which it destroys. */
bool kafka_explain_error(const kafka_settings *settings, rd_kafka_error_t *cause, failure *out);

#endif
