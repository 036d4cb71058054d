#include "worker/kafka/client/kafka_errors.h"

#include <string.h>

/* Before this, librdkafka's SCRAM repeats its nonce, which Kafka 4 refuses. */
enum { SCRAM_FIXED_IN = 0x02060100 };

static const char *key_of_topic(const stream_settings *settings, const char *topic) {
    return strcmp(topic, settings->output_topic) == 0        ? "output.topic"
           : strcmp(topic, settings->dead_letter_topic) == 0 ? "output.dead_letter_topic"
                                                             : "input.topics";
}

static bool uses_scram(const stream_settings *settings) {
    const char *mechanism = stream_property(settings, "sasl.mechanism");
    mechanism = mechanism ? mechanism : stream_property(settings, "sasl.mechanisms");
    return mechanism && strncmp(mechanism, "SCRAM", strlen("SCRAM")) == 0;
}

static bool explain_connection(const stream_settings *settings, rd_kafka_resp_err_t code, const char *detail,
                               failure *out) {
    if (code == RD_KAFKA_RESP_ERR__SSL) {
        return !fail(out,
                     "TLS with the brokers failed. Check security.protocol, ssl.ca.location, ssl.certificate.location "
                     "and ssl.key.location in kafka.properties (%s)",
                     detail);
    }
    if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION && code != RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED) {
        return false;
    }
    if (*settings->token_file) {
        return !fail(out, "authentication with the brokers failed. Check the token in kafka.token_file (%s)", detail);
    }
    const bool too_old = uses_scram(settings) && rd_kafka_version() < SCRAM_FIXED_IN;
    return !fail(out,
                 "authentication with the brokers failed. Check sasl.username, sasl.password and sasl.mechanism in "
                 "kafka.properties%s (%s)",
                 too_old ? ". SCRAM against Kafka 4 also needs librdkafka 2.6.1 or later, and this one is older" : "",
                 detail);
}

static bool explain_topic(const stream_settings *settings, rd_kafka_resp_err_t code, const char *topic, failure *out) {
    const char *key = key_of_topic(settings, topic);
    switch (code) {
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
        return !fail(out, "the topic %s does not exist. Create it, or change %s", topic, key);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return !fail(out, "access to the topic %s is denied. Grant this user %s on it in the ACLs, or change %s", topic,
                     stream_reads(settings, topic) ? "Read (Write, for `produce`)" : "Write (Read, for `consume`)",
                     key);
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
        return !fail(out,
                     "the topic %s refuses a record, as a compacted topic does one that has no key. Change %s, or "
                     "give results a key with output.key = \"id\"",
                     topic, key);
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
        return !fail(out, "the topic %s refuses the input's timestamps. Set output.timestamp = \"now\"", topic);
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        return !fail(out,
                     "the topic %s takes smaller messages than was known. Grant this user DescribeConfigs on it, or "
                     "give its limit as message.max.bytes in kafka.properties",
                     topic);
    default:
        return false;
    }
}

static bool explain_group(const stream_settings *settings, rd_kafka_resp_err_t code, const char *detail, failure *out) {
    switch (code) {
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        return !fail(out,
                     "access to the group %s is denied. Grant this user Read on it in the ACLs, or change kafka.group",
                     settings->group);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return !fail(out,
                     "access to a topic is denied. In the ACLs, grant this user Read on input.topics, and Write on "
                     "output.topic and output.dead_letter_topic (%s)",
                     detail);
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        return !fail(out,
                     "transactions are denied. In the ACLs, grant this user Write on the transactional ids that start "
                     "with %s, or set transactional.id in kafka.properties, or change kafka.delivery",
                     settings->group);
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        return !fail(out, "idempotent writes are denied. In the ACLs, grant this user Write on output.topic, and "
                          "before Kafka 2.8 IdempotentWrite on the cluster");
    case RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID:
        return !fail(out, "another worker has the same group.instance.id. Give each its own in kafka.properties");
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
        return !fail(out,
                     "other members of the group %s use another protocol or assignor. Change kafka.group, or "
                     "partition.assignment.strategy in kafka.properties",
                     settings->group);
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
        return !fail(out, "the brokers refuse the session timeout. Set session.timeout.ms in kafka.properties");
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
        return !fail(out, "the brokers refuse the transaction timeout. Set transaction.timeout.ms in kafka.properties");
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        return !fail(out, "there is no offset to read from. Change auto.offset.reset in kafka.properties (%s)", detail);
    default:
        return false;
    }
}

bool kafka_explain(const stream_settings *settings, rd_kafka_resp_err_t code, const char *topic, const char *detail,
                   failure *out) {
    if (code == RD_KAFKA_RESP_ERR__FENCED) {
        return fail(out, "the brokers ended this worker's transaction: it took longer than transaction.timeout.ms, or "
                         "another worker has the same transactional.id");
    }
    detail = detail && *detail ? detail : rd_kafka_err2str(code);
    return explain_connection(settings, code, detail, out) || (topic && explain_topic(settings, code, topic, out)) ||
           explain_group(settings, code, detail, out) ||
           (topic ? fail(out, "the topic %s: %s", topic, detail) : fail(out, "%s", detail));
}

bool kafka_explain_error(const stream_settings *settings, rd_kafka_error_t *cause, failure *out) {
    const bool refused = kafka_explain(settings, rd_kafka_error_code(cause), NULL, rd_kafka_error_string(cause), out);
    rd_kafka_error_destroy(cause);
    return refused;
}
