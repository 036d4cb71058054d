#include "worker/kafka/client/client.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/oauth_token.h"
#include "worker/kafka/client/outage.h"

enum { FETCH_BACKOFF_SINCE = 0x02020000, MAX_CREDENTIAL = 4096, LARGE_FETCH_BYTES = 256 << 10 };

/* A broker holds a fetch for fetch.wait.max.ms at most. Responses that are this much further apart had a pause between,
 * and not just a slow link. */
static const double FETCH_PAUSE_SECONDS = 1;

struct kafka_client {
    cluster target;
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    thread_waker *waker;
    log_level library_level;
    outage_tracker outage;
    _Atomic uint64_t heartbeats, interruptions;
    _Atomic double fetched_at;
    _Atomic size_t large_fetch_bytes;
    double fetch_wait_seconds;
    pthread_mutex_t lock; /* Held by librdkafka's threads while they use the target. */
    bool abandoned;       /* The target may be gone. */
};

/* librdkafka's own log repeats itself all through an outage, so it is shown only when asked for. */
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *message) {
    kafka_client *client = rd_kafka_opaque(handle);
    (void)level;
    pthread_mutex_lock(&client->lock);
    if (!client->abandoned) {
        log_at(client->target.log, client->library_level, "librdkafka: %s: %s", facility, message);
    }
    pthread_mutex_unlock(&client->lock);
}

static void on_token_needed(rd_kafka_t *handle, const char *config, void *opaque) {
    (void)config;
    kafka_client *client = opaque;
    failure error;
    pthread_mutex_lock(&client->lock);
    if (!client->abandoned && !token_refresh(handle, client->target.settings, &error)) {
        rd_kafka_oauthbearer_set_token_failure(handle, error.message);
    }
    pthread_mutex_unlock(&client->lock);
}

static rd_kafka_resp_err_t on_response(rd_kafka_t *handle, int socket, const char *broker, int32_t broker_id,
                                       int16_t api, int16_t version, int32_t correlation, size_t size, int64_t delay,
                                       rd_kafka_resp_err_t code, void *opaque) {
    (void)handle, (void)socket, (void)broker, (void)broker_id, (void)version, (void)correlation, (void)delay;
    enum {
        FETCH = 1,
        METADATA = 3,
        SASL_HANDSHAKE = 17,
        API_VERSIONS = 18,
        SASL_AUTHENTICATE = 36,
        GROUP_HEARTBEAT = 68
    };
    kafka_client *client = opaque;
    if (code || api == SASL_HANDSHAKE || api == API_VERSIONS || api == SASL_AUTHENTICATE) {
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    client->outage.responses++;
    if (api == GROUP_HEARTBEAT) {
        client->heartbeats++;
    } else if (api == METADATA) {
        client->interruptions++;
    } else if (api == FETCH) {
        const double now = clock_seconds();
        client->outage.fetch_responses++;
        if (size >= LARGE_FETCH_BYTES) {
            client->large_fetch_bytes += size;
        }
        if (now - atomic_exchange(&client->fetched_at, now) > client->fetch_wait_seconds + FETCH_PAUSE_SECONDS) {
            client->interruptions++;
        }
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

static void set_callbacks(kafka_client *client, rd_kafka_conf_t *conf, rd_kafka_type_t type) {
    const int events =
        type == RD_KAFKA_CONSUMER ? RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_OFFSET_COMMIT : RD_KAFKA_EVENT_DR;
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR | events);
    rd_kafka_conf_interceptor_add_on_new(conf, "headtail", on_new, client);
    if (*client->target.settings->token_file) {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, on_token_needed);
        rd_kafka_conf_enable_sasl_queue(conf, 1);
    }
}

static bool open_handle(kafka_client *client, const client_options *options, failure *error) {
    const kafka_settings *settings = client->target.settings;
    rd_kafka_conf_t *conf = properties_build(settings, options->type, options->defaults, options->fixed, error);
    if (!conf) {
        return false;
    }
    set_callbacks(client, conf, options->type);
    char milliseconds[24] = "";
    rd_kafka_conf_get(conf, "fetch.wait.max.ms", milliseconds, &(size_t){sizeof milliseconds});
    client->fetch_wait_seconds = strtod(milliseconds, NULL) / 1000;
    char reason[512];
    client->handle = rd_kafka_new(options->type, conf, reason, sizeof reason);
    if (!client->handle) {
        rd_kafka_conf_destroy(conf);
        return fail_usage(error, "kafka.properties: librdkafka %s says: %s", rd_kafka_version_str(), reason);
    }
    client->queue = rd_kafka_queue_get_main(client->handle);
    client_watch(client, client->queue);
    if (!*settings->token_file) {
        return true;
    }
    rd_kafka_error_t *cause = rd_kafka_sasl_background_callbacks_enable(client->handle);
    if (cause) {
        fail_usage(error, "kafka.token_file needs SASL with sasl.mechanism=OAUTHBEARER in kafka.properties (%s)",
                   rd_kafka_error_string(cause));
        rd_kafka_error_destroy(cause);
        return false;
    }
    return true;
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
    client->library_level = kafka_property(target->settings, "debug") ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG;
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

uint64_t client_interruptions(const kafka_client *client) {
    return client->interruptions;
}

size_t client_large_fetch_bytes(const kafka_client *client) {
    return client->large_fetch_bytes;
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

error_class client_classify_error(kafka_client *client, rd_kafka_event_t *event, failure *error) {
    const kafka_settings *settings = client->target.settings;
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
        outage_note_failure(&client->outage, code, detail);
        /* Credentials that have worked may work again: a broker that is starting refuses everyone for a moment. */
        const bool have_worked = client->outage.responses || client->target.has_answered;
        return refused && !have_worked ? ERROR_REFUSAL : ERROR_TRANSIENT;
    }
    if (!refused) {
        log_once(client->target.log, LOG_LEVEL_WARNING, rd_kafka_err2name(code), "Kafka reports: %s%s", detail,
                 code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? ". Waiting for it; check input.topics" : "");
    }
    return refused ? ERROR_REFUSAL : ERROR_TRANSIENT;
}

bool client_is_reachable(kafka_client *client) {
    return !outage_check(&client->outage, client->target.settings, client->target.log);
}

bool client_may_retry(kafka_client *client, double since, failure *error) {
    error_class worst = ERROR_TRANSIENT;
    for (rd_kafka_event_t *event; worst == ERROR_TRANSIENT && (event = rd_kafka_queue_poll(client->queue, 0));) {
        if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR) {
            worst = client_classify_error(client, event, error);
        }
        rd_kafka_event_destroy(event);
    }
    if (worst != ERROR_TRANSIENT) {
        return false;
    }
    if (!client->outage.responses && client->outage.failed_at == 0) {
        outage_note_failure(&client->outage, RD_KAFKA_RESP_ERR__TIMED_OUT, "no answer");
    }
    if (clock_seconds() - since >= client->target.retry_seconds) {
        outage_describe(&client->outage, client->target.settings, error);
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
