#include "worker/kafka/client/kafka_errors.h"

#include <string.h>

/* Before this, librdkafka's SCRAM repeats its nonce, which Kafka 4 refuses. */
enum { SCRAM_FIXED_IN = 0x02060100 };

static const char *key_of_topic(const kafka_settings *settings, const char *topic) {
    if (strcmp(topic, settings->output_topic) == 0) {
        return "output.topic";
    }
    return strcmp(topic, settings->dead_letter_topic) == 0 ? "output.dead_letter_topic" : "input.topics";
}

static bool uses_scram(const kafka_settings *settings) {
    const char *mechanism = kafka_property(settings, "sasl.mechanism");
    if (!mechanism) {
        mechanism = kafka_property(settings, "sasl.mechanisms");
    }
    return mechanism && strncmp(mechanism, "SCRAM", strlen("SCRAM")) == 0;
}

static bool explain_connection(const kafka_settings *settings, rd_kafka_resp_err_t code, const char *detail,
                               failure *out) {
    if (code == RD_KAFKA_RESP_ERR__SSL) {
        fail(out,
             "TLS with the brokers failed. Check security.protocol, ssl.ca.location, ssl.certificate.location "
             "and ssl.key.location in kafka.properties (%s)",
             detail);
        return true;
    }
    if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION && code != RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED) {
        return false;
    }
    if (*settings->token_file) {
        fail(out, "authentication with the brokers failed. Check the token in kafka.token_file (%s)", detail);
        return true;
    }
    const bool too_old = uses_scram(settings) && rd_kafka_version() < SCRAM_FIXED_IN;
    fail(out,
         "authentication with the brokers failed. Check sasl.username, sasl.password and sasl.mechanism in "
         "kafka.properties%s (%s)",
         too_old ? ". SCRAM against Kafka 4 also needs librdkafka 2.6.1 or later, and this one is older" : "", detail);
    return true;
}

static const char *missing_key_remedy(const kafka_settings *settings, const char *topic) {
    if (strcmp(topic, settings->dead_letter_topic) == 0) {
        return "set its cleanup.policy to delete: a dead letter has its input's key, or none";
    }
    if (strcmp(topic, settings->output_topic) == 0) {
        return "see that every record has a key, or has an id (input.id) while output.key is \"id\"";
    }
    return "give every record an id (input.id)";
}

static bool explain_topic(const kafka_settings *settings, rd_kafka_resp_err_t code, const char *topic, failure *out) {
    const char *key = key_of_topic(settings, topic);
    switch (code) {
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
        fail(out, "the topic %s does not exist. Create it, or change %s", topic, key);
        return true;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        fail(out, "access to the topic %s is denied. Grant this user %s on it in the ACLs, or change %s", topic,
             kafka_is_input(settings, topic) ? "Read (Write, for `produce`)" : "Write (Read, for `consume`)", key);
        return true;
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
        fail(out, "the topic %s refuses a record, as a compacted topic does one that has no key. Change %s, or %s",
             topic, key, missing_key_remedy(settings, topic));
        return true;
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
        fail(
            out,
            "the topic %s refuses a result's timestamp as too old or too new. Set output.timestamp = \"now\" and no input.timestamp, or widen the topic's message.timestamp.before.max.ms",
            topic);
        return true;
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        fail(out,
             "the topic %s takes smaller messages than was known. Grant this user DescribeConfigs on it, or "
             "give its limit as message.max.bytes in kafka.properties",
             topic);
        return true;
    default:
        return false;
    }
}

static bool explain_group(const kafka_settings *settings, rd_kafka_resp_err_t code, const char *detail, failure *out) {
    switch (code) {
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        fail(out, "access to the group %s is denied. Grant this user Read on it in the ACLs, or change kafka.group",
             settings->group);
        return true;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        fail(out,
             "access to a topic is denied. In the ACLs, grant this user Read on input.topics, and Write on "
             "output.topic and output.dead_letter_topic (%s)",
             detail);
        return true;
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        fail(out,
             "transactions are denied. In the ACLs, grant this user Write on the transactional ids that start "
             "with %s, or set transactional.id in kafka.properties, or change kafka.delivery",
             settings->group);
        return true;
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        fail(out, "idempotent writes are denied. In the ACLs, grant this user Write on output.topic, and "
                  "before Kafka 2.8 IdempotentWrite on the cluster");
        return true;
    case RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID:
        fail(out, "another worker has the same group.instance.id. Give each its own in kafka.properties");
        return true;
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
        fail(out,
             "other members of the group %s use another protocol or assignor. Change kafka.group, or "
             "partition.assignment.strategy in kafka.properties",
             settings->group);
        return true;
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
        fail(out, "the brokers refuse the session timeout. Set session.timeout.ms in kafka.properties");
        return true;
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
        fail(out, "the brokers refuse the transaction timeout. Set transaction.timeout.ms in kafka.properties");
        return true;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        fail(out, "there is no offset to read from. Change auto.offset.reset in kafka.properties (%s)", detail);
        return true;
    default:
        return false;
    }
}

bool kafka_explain(const kafka_settings *settings, rd_kafka_resp_err_t code, const char *topic, const char *detail,
                   failure *out) {
    if (code == RD_KAFKA_RESP_ERR__FENCED) {
        return fail(out, "the brokers ended this worker's transaction: it took longer than transaction.timeout.ms, or "
                         "another worker has the same transactional.id");
    }
    if ((int)code == UNRELEASED_INSTANCE_ID) {
        return fail(
            out,
            "another worker has the same group.instance.id, or was killed and has not timed out yet. Give each its own in kafka.properties");
    }
    if ((int)code == INVALID_REGULAR_EXPRESSION) {
        fail_usage(
            out, "the brokers refuse a pattern of input.topics. With group.protocol=consumer it must be valid in RE2");
        return true;
    }
    detail = detail && *detail ? detail : rd_kafka_err2str(code);
    if (explain_connection(settings, code, detail, out)) {
        return true;
    }
    if (topic && explain_topic(settings, code, topic, out)) {
        return true;
    }
    if (explain_group(settings, code, detail, out)) {
        return true;
    }
    if (topic) {
        return fail(out, "the topic %s: %s", topic, detail);
    }
    return fail(out, "%s", detail);
}

bool kafka_explain_error(const kafka_settings *settings, rd_kafka_error_t *cause, failure *out) {
    const bool refused = kafka_explain(settings, rd_kafka_error_code(cause), NULL, rd_kafka_error_string(cause), out);
    rd_kafka_error_destroy(cause);
    return refused;
}
