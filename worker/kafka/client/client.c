#include "worker/kafka/client/client.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/oauth_token.h"

enum { FETCH_BACKOFF_SINCE = 0x02020000, MAX_CREDENTIAL = 4096 };

/* A connection that is back within this time was no outage. */
static const double OUTAGE_SECONDS = 2;

struct kafka_client {
    cluster target;
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    thread_waker *waker;
    log_level library_level;
    _Atomic uint64_t answers; /* Responses from any broker. */
    _Atomic uint64_t heartbeats;
    pthread_mutex_t lock; /* Held by librdkafka's threads while they use the target. */
    bool abandoned;       /* The target may be gone. */

    /* The latest connection that failed. */
    rd_kafka_resp_err_t trouble_code;
    char trouble[512];
    double trouble_since; /* 0: a broker has answered since. */
    uint64_t answers_before_trouble;
    bool outage_said;
};

/* librdkafka's own log repeats itself all through an outage, so it is shown only when asked for. Its one warning
 * that nothing else tells of is that records were passed over. */
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *message) {
    kafka_client *client = rd_kafka_opaque(handle);
    const bool offset_reset = level <= 4 && strcmp(facility, "OFFSET") == 0;
    pthread_mutex_lock(&client->lock);
    if (!client->abandoned) {
        log_at(client->target.log, offset_reset ? LOG_LEVEL_WARNING : client->library_level, "librdkafka: %s: %s",
               facility, message);
    }
    pthread_mutex_unlock(&client->lock);
}

static void on_token_needed(rd_kafka_t *handle, const char *config, void *opaque) {
    (void)config;
    kafka_client *client = opaque;
    failure error;
    pthread_mutex_lock(&client->lock);
    const bool ok = client->abandoned || token_refresh(handle, client->target.settings->token_file, &error);
    pthread_mutex_unlock(&client->lock);
    if (!ok) {
        rd_kafka_oauthbearer_set_token_failure(handle, error.message);
    }
}

static rd_kafka_resp_err_t on_response(rd_kafka_t *handle, int socket, const char *broker, int32_t broker_id,
                                       int16_t api, int16_t version, int32_t correlation, size_t size, int64_t delay,
                                       rd_kafka_resp_err_t code, void *opaque) {
    (void)handle, (void)socket, (void)broker, (void)broker_id, (void)version, (void)correlation, (void)size,
        (void)delay;
    enum { SASL_HANDSHAKE = 17, API_VERSIONS = 18, SASL_AUTHENTICATE = 36, CONSUMER_GROUP_HEARTBEAT = 68 };
    kafka_client *client = opaque;
    if (!code && api != SASL_HANDSHAKE && api != API_VERSIONS && api != SASL_AUTHENTICATE) {
        client->answers++;
        client->heartbeats += api == CONSUMER_GROUP_HEARTBEAT;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *client, char *reason,
                                  size_t reason_size) {
    (void)conf, (void)reason, (void)reason_size;
    return rd_kafka_interceptor_add_on_response_received(handle, "headtail", on_response, client);
}

static void on_event(rd_kafka_t *handle, void *waker) {
    (void)handle;
    waker_wake(waker);
}

static bool set_properties(rd_kafka_conf_t *conf, const property *list, bool optional, failure *error) {
    for (; list && list->name; list++) {
        char reason[512];
        const rd_kafka_conf_res_t outcome =
            list->value ? rd_kafka_conf_set(conf, list->name, list->value, reason, sizeof reason) : RD_KAFKA_CONF_OK;
        if (outcome != RD_KAFKA_CONF_OK && !(optional && outcome == RD_KAFKA_CONF_UNKNOWN)) {
            return fail_usage(error, "kafka.properties: librdkafka %s says: %s", rd_kafka_version_str(), reason);
        }
    }
    return true;
}

static bool set_users_property(rd_kafka_conf_t *conf, const char *item, failure *error) {
    char name[128];
    const char *value = strchr(item, '=') + 1;
    snprintf(name, sizeof name, "%.*s", (int)(value - item - 1), item);
    /* Only the one producer that should have a transactional id is given it. */
    return strcmp(name, "transactional.id") == 0 ||
           set_properties(conf, (property[]){{name, value}, {0}}, false, error);
}

static bool configure(kafka_client *client, rd_kafka_conf_t *conf, const client_options *options, failure *error) {
    const stream_settings *settings = client->target.settings;
    const bool token = *settings->token_file, consumer = options->type == RD_KAFKA_CONSUMER;
    const property common[] = {
        {"bootstrap.servers", settings->brokers},
        {"client.id", "headtail"},
        {"socket.nagle.disable", "true"},
        {"socket.keepalive.enable", "true"},
        {"reconnect.backoff.max.ms", "2000"},
        {"topic.metadata.refresh.interval.ms", "15000"},
        {"metadata.max.age.ms", "900000"},
        {"security.protocol", token ? "sasl_ssl" : NULL},
        {"sasl.mechanism", token ? "OAUTHBEARER" : NULL},
        {"group.id", consumer ? settings->group : NULL},
        {"enable.auto.commit", consumer ? "false" : NULL},
        {"enable.auto.offset.store", consumer ? "false" : NULL},
        {"enable.partition.eof", consumer ? "true" : NULL},
        {"isolation.level", consumer ? "read_committed" : NULL},
        {"auto.offset.reset", consumer ? "earliest" : NULL},
        {"fetch.wait.max.ms", consumer ? "100" : NULL},
        {"fetch.queue.backoff.ms", consumer ? "10" : NULL},
        {0},
    };
    bool ok = set_properties(conf, common, true, error) && set_properties(conf, options->defaults, true, error);
    for (size_t i = 0; ok && i < settings->properties.count; i++) {
        ok = set_users_property(conf, settings->properties.items[i], error);
    }
    if (!ok || !set_properties(conf, options->fixed, false, error)) {
        return false;
    }
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_events(conf,
                             RD_KAFKA_EVENT_ERROR | (consumer ? RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_OFFSET_COMMIT
                                                              : RD_KAFKA_EVENT_DR));
    rd_kafka_conf_interceptor_add_on_new(conf, "headtail", on_new, client);
    if (token) {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, on_token_needed);
        rd_kafka_conf_enable_sasl_queue(conf, 1);
    }
    return true;
}

static bool open_handle(kafka_client *client, const client_options *options, failure *error) {
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    if (configure(client, conf, options, error) &&
        !(client->handle = rd_kafka_new(options->type, conf, reason, sizeof reason))) {
        fail_usage(error, "kafka.properties: librdkafka %s says: %s", rd_kafka_version_str(), reason);
    }
    if (!client->handle) {
        rd_kafka_conf_destroy(conf);
        return false;
    }
    client->queue = rd_kafka_queue_get_main(client->handle);
    client_watch(client, client->queue);
    rd_kafka_error_t *cause =
        *client->target.settings->token_file ? rd_kafka_sasl_background_callbacks_enable(client->handle) : NULL;
    if (cause) {
        fail_usage(error, "kafka.token_file needs SASL with sasl.mechanism=OAUTHBEARER in kafka.properties (%s)",
                   rd_kafka_error_string(cause));
        rd_kafka_error_destroy(cause);
    }
    return !cause;
}

kafka_client *client_new(const cluster *target, const client_options *options, failure *error) {
    kafka_client *client = calloc(1, sizeof *client);
    if (!client) {
        fail_memory(error);
        return NULL;
    }
    /* Recursive, because librdkafka may log while it is given a token. */
    client->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    client->target = *target;
    client->waker = options->waker;
    client->library_level = stream_property(target->settings, "debug") ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG;
    if (!open_handle(client, options, error)) {
        client_free(client);
        return NULL;
    }
    return client;
}

void client_free(kafka_client *client) {
    if (client && client->handle) {
        rd_kafka_queue_cb_event_enable(client->queue, NULL, NULL);
        rd_kafka_queue_destroy(client->queue);
        rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    }
    free(client);
}

/* The handlers that would follow free OpenSSL under the threads of an abandoned client. */
static void exit_at_once(int status, void *unused) {
    (void)unused;
    fflush(NULL);
    _exit(status);
}

void client_abandon(kafka_client *client) {
    rd_kafka_queue_cb_event_enable(client->queue, NULL, NULL);
    pthread_mutex_lock(&client->lock);
    client->abandoned = true;
    pthread_mutex_unlock(&client->lock);
    on_exit(exit_at_once, NULL);
}

rd_kafka_t *client_handle(const kafka_client *client) {
    return client->handle;
}

rd_kafka_queue_t *client_queue(const kafka_client *client) {
    return client->queue;
}

const cluster *client_cluster(const kafka_client *client) {
    return &client->target;
}

uint64_t client_heartbeats(const kafka_client *client) {
    return client->heartbeats;
}

void client_watch(kafka_client *client, rd_kafka_queue_t *queue) {
    if (client->waker) {
        rd_kafka_queue_cb_event_enable(queue, on_event, client->waker);
    }
}

static bool is_about_connection(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__RESOLVE ||
           code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
           code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__SSL ||
           code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
}

static void note_trouble(kafka_client *client, rd_kafka_resp_err_t code, const char *detail) {
    const bool fresh = client->trouble_since == 0 || client->answers != client->answers_before_trouble;
    if (fresh) {
        client->trouble_since = clock_seconds();
        client->answers_before_trouble = client->answers;
    }
    /* "All brokers are down" follows the error that says why. */
    if (fresh || code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        client->trouble_code = code;
        snprintf(client->trouble, sizeof client->trouble, "%s", detail);
    }
}

error_class client_judge(kafka_client *client, rd_kafka_event_t *event, failure *error) {
    const stream_settings *settings = client->target.settings;
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    if (code == RD_KAFKA_RESP_ERR__FATAL || rd_kafka_event_error_is_fatal(event)) {
        char reason[512];
        code = rd_kafka_fatal_error(client->handle, reason, sizeof reason);
        return kafka_explain(settings, code, NULL, reason, error) ? ERROR_REFUSAL : ERROR_FATAL;
    }
    const char *detail = rd_kafka_event_error_string(event);
    /* With TLS 1.3 a client's certificate is refused after the handshake, which passes for a lost connection. */
    if (code == RD_KAFKA_RESP_ERR__TRANSPORT && strstr(detail, "SSL alert")) {
        code = RD_KAFKA_RESP_ERR__SSL;
    }
    const bool refused = kafka_explain(settings, code, NULL, detail, error);
    if (is_about_connection(code)) {
        note_trouble(client, code, detail);
        /* Credentials that have worked may work again: a broker that is starting refuses everyone for a moment. */
        return refused && !client->answers ? ERROR_REFUSAL : ERROR_PASSING;
    }
    if (!refused) {
        log_once(client->target.log, LOG_LEVEL_WARNING, rd_kafka_err2name(code), "Kafka reports: %s%s", detail,
                 code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? ". Waiting for it; check input.topics" : "");
    }
    return refused ? ERROR_REFUSAL : ERROR_PASSING;
}

static void describe_outage(const kafka_client *client, failure *out) {
    const stream_settings *settings = client->target.settings;
    if (!kafka_explain(settings, client->trouble_code, NULL, client->trouble, out)) {
        fail(out, "cannot reach the brokers at %s%s (%s)", settings->brokers,
             client->answers ? " (kafka.brokers) any more"
                             : ". Check kafka.brokers, and security.protocol in kafka.properties",
             *client->trouble ? client->trouble : "no answer");
    }
}

bool client_is_reachable(kafka_client *client) {
    if (client->trouble_since > 0 && client->answers != client->answers_before_trouble) {
        if (client->outage_said) {
            log_info(client->target.log, "the brokers answer again");
        }
        client->trouble_since = 0;
        client->outage_said = false;
    }
    if (client->trouble_since > 0 && !client->outage_said && clock_seconds() - client->trouble_since > OUTAGE_SECONDS) {
        failure outage;
        describe_outage(client, &outage);
        log_warning(client->target.log, "%s. Waiting for them", outage.message);
        client->outage_said = true;
    }
    return !client->outage_said;
}

bool client_may_retry(kafka_client *client, double since, failure *error) {
    error_class worst = ERROR_PASSING;
    for (rd_kafka_event_t *event; worst == ERROR_PASSING && (event = rd_kafka_queue_poll(client->queue, 0));) {
        worst = rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR ? client_judge(client, event, error) : worst;
        rd_kafka_event_destroy(event);
    }
    if (worst != ERROR_PASSING) {
        return false;
    }
    if (!client->answers && client->trouble_since == 0) {
        note_trouble(client, RD_KAFKA_RESP_ERR__TIMED_OUT, "no answer");
    }
    if (clock_seconds() - since >= client->target.retry_seconds) {
        describe_outage(client, error);
        return false;
    }
    if (client->target.retry_seconds > 4 * OUTAGE_SECONDS) {
        client_is_reachable(client);
    }
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return true;
}

/* Before 2.2, a fetcher that finds its queues full sleeps for a second, however soon they are emptied, and no
 * property shortens that. Small queues would then starve the model, and large ones make memory grow with the
 * backlog. Setting the credentials to what they are is the one call that wakes it and changes nothing. */
void client_wake_fetchers(kafka_client *client) {
    if (rd_kafka_version() >= FETCH_BACKOFF_SINCE) {
        return;
    }
    char user[MAX_CREDENTIAL] = "", password[MAX_CREDENTIAL] = "";
    size_t user_size = sizeof user, password_size = sizeof password;
    const rd_kafka_conf_t *conf = rd_kafka_conf(client->handle);
    rd_kafka_conf_get(conf, "sasl.username", user, &user_size);
    rd_kafka_conf_get(conf, "sasl.password", password, &password_size);
    if (user_size <= sizeof user && password_size <= sizeof password) {
        rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(client->handle, user, password));
    }
}
