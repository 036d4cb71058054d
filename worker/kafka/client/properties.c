#include "worker/kafka/client/properties.h"

#include <stdio.h>
#include <string.h>

#include "worker/kafka/client/oauth_token.h"

static const property COMMON[] = {
    {"client.id", "headtail"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.max.ms", "2000"},
    {"topic.metadata.refresh.interval.ms", "15000"},
    {"metadata.max.age.ms", "900000"},
    {0},
};

static const property FOR_CONSUMERS[] = {
    {"enable.auto.commit", "false"},   {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},  {"isolation.level", "read_committed"},
    {"auto.offset.reset", "earliest"}, {"fetch.wait.max.ms", "100"},
    {"fetch.queue.backoff.ms", "10"},  {0},
};

/* Azure closes a connection that has been idle for 240 seconds, and does not tell the client. */
static const property FOR_EVENT_HUBS[] = {
    {"metadata.max.age.ms", "180000"}, {"connections.max.idle.ms", "180000"}, {0}};

static const property FOR_TOKENS[] = {{"security.protocol", "sasl_ssl"}, {"sasl.mechanism", "OAUTHBEARER"}, {0}};

static bool set_all(rd_kafka_conf_t *conf, const property *list, bool optional, failure *error) {
    for (; list && list->name; list++) {
        if (!list->value) {
            continue;
        }
        char reason[512];
        const rd_kafka_conf_res_t outcome = rd_kafka_conf_set(conf, list->name, list->value, reason, sizeof reason);
        if (outcome != RD_KAFKA_CONF_OK && !(optional && outcome == RD_KAFKA_CONF_UNKNOWN)) {
            return fail_usage(error, "kafka.properties: librdkafka %s says: %s", rd_kafka_version_str(), reason);
        }
    }
    return true;
}

static bool set_defaults(rd_kafka_conf_t *conf, const kafka_settings *settings, bool consumer, const property *more,
                         failure *error) {
    const property named[] = {
        {"bootstrap.servers", settings->brokers}, {"group.id", consumer ? settings->group : NULL}, {0}};
    const property *const lists[] = {named,
                                     COMMON,
                                     consumer ? FOR_CONSUMERS : NULL,
                                     *settings->token_file ? FOR_TOKENS : NULL,
                                     kafka_is_event_hubs(settings) ? FOR_EVENT_HUBS : NULL,
                                     more};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        if (!set_all(conf, lists[i], true, error)) {
            return false;
        }
    }
    return true;
}

static bool set_users_properties(rd_kafka_conf_t *conf, const kafka_settings *settings, failure *error) {
    for (size_t i = 0; i < settings->properties.count; i++) {
        const char *item = settings->properties.items[i];
        const char *value = strchr(item, '=') + 1;
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)(value - item - 1), item);
        if (strcmp(name, "transactional.id") == 0) {
            continue; /* Only the one producer that should have it is given it. */
        }
        if (*settings->token_file && strcmp(name, EXTENSIONS_PROPERTY) == 0) {
            continue; /* They go with each token. */
        }
        if (!set_all(conf, (property[]){{name, value}, {0}}, false, error)) {
            return false;
        }
    }
    return true;
}

rd_kafka_conf_t *properties_build(const kafka_settings *settings, rd_kafka_type_t type, const property *defaults,
                                  const property *fixed, failure *error) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    if (!set_defaults(conf, settings, type == RD_KAFKA_CONSUMER, defaults, error)) {
        goto failed;
    }
    if (!set_users_properties(conf, settings, error)) {
        goto failed;
    }
    if (!set_all(conf, fixed, false, error)) {
        goto failed;
    }
    return conf;

failed:
    rd_kafka_conf_destroy(conf);
    return NULL;
}
