#include "worker/kafka/producer/producer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "worker/base/buffer.h"
#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/producer/output_message.h"

enum { RESULTS, DEAD_LETTERS, TOPIC_COUNT };

typedef int32_t partitioner(const rd_kafka_topic_t *topic, const void *key, size_t length, int32_t partitions,
                            void *topic_opaque, void *message_opaque);

struct kafka_producer {
    const record_settings *records;
    kafka_client *client;
    thread_waker *waker;
    partitioner *by_key;
    const char *names[TOPIC_COUNT];
    size_t limits[TOPIC_COUNT];
    rd_kafka_topic_t *topics[TOPIC_COUNT];
    task_list sent, refused;
    size_t in_flight;
};

/* Java's placement, unless the user's own producers have another. */
static partitioner *partitioner_named(const char *name) {
    if (name && strncmp(name, "consistent", strlen("consistent")) == 0) {
        return rd_kafka_msg_partitioner_consistent;
    }
    return name && strncmp(name, "fnv1a", strlen("fnv1a")) == 0 ? rd_kafka_msg_partitioner_fnv1a
                                                                : rd_kafka_msg_partitioner_murmur2;
}

static int32_t choose_partition(const rd_kafka_topic_t *topic, const void *key, size_t length, int32_t partitions,
                                void *topic_opaque, void *message_opaque) {
    const kafka_producer *out = topic_opaque;
    const input_message *record = message_opaque;
    return key ? out->by_key(topic, key, length, partitions, NULL, NULL) : record->source.partition % partitions;
}

/* A producer's sizes are fixed when it is made, so another has to ask first. */
static bool learn_limits(kafka_producer *out, const cluster *target, failure *error) {
    kafka_client *probe = client_new(target, &(client_options){.type = RD_KAFKA_PRODUCER}, error);
    bool ok = probe != NULL;
    for (int i = 0; ok && i < TOPIC_COUNT; i++) {
        topic_facts facts;
        ok = topic_describe(probe, out->names[i], &facts, error);
        out->limits[i] = facts.max_bytes;
    }
    client_free(probe);
    return ok;
}

size_properties size_properties_for(const stream_settings *settings, size_t least_limit, size_t greatest_limit) {
    enum { DEFAULT_BATCH = 1000000, LIBRARY_MARGIN = 1000, LIBRARY_MAX = 1000000000 };
    const char *given = stream_property(settings, "batch.size");
    const size_t batch = given ? strtoull(given, NULL, 10) : DEFAULT_BATCH, message = greatest_limit + LIBRARY_MARGIN;
    size_properties sizes;
    /* The broker refuses the whole of a batch that is too large, the small messages in it too. */
    snprintf(sizes.batch_size, sizeof sizes.batch_size, "%zu", batch < least_limit ? batch : least_limit);
    snprintf(sizes.message_max_bytes, sizeof sizes.message_max_bytes, "%zu",
             message < LIBRARY_MAX ? message : LIBRARY_MAX);
    return sizes;
}

static kafka_client *connect_producer(const kafka_producer *out, const cluster *target, const char *transactional_id,
                                      failure *error) {
    const bool rising = out->limits[RESULTS] < out->limits[DEAD_LETTERS];
    const size_properties sizes = size_properties_for(target->settings, out->limits[!rising], out->limits[rising]);
    const property defaults[] = {
        {"linger.ms", "1"},
        {"queue.buffering.max.messages", "10000000"}, /* The partitions' allowances bound it. */
        {"message.timeout.ms", transactional_id ? NULL : "0"},
        {"transaction.timeout.ms", transactional_id ? "15000" : NULL},
        {0},
    };
    const property fixed[] = {
        {"enable.idempotence", "true"},
        {"transactional.id", transactional_id},
        /* Otherwise later results would overtake one that has failed. A transaction is aborted instead. */
        {"enable.gapless.guarantee", transactional_id ? NULL : "true"},
        {"sticky.partitioning.linger.ms", "0"},
        {"batch.size", sizes.batch_size},
        {"message.max.bytes", sizes.message_max_bytes},
        {0},
    };
    return client_new(target, &(client_options){RD_KAFKA_PRODUCER, defaults, fixed, out->waker}, error);
}

/* It waits for the metadata, or the first results would wait a second for it. */
static bool open_topic(kafka_producer *out, int which, failure *error) {
    rd_kafka_t *handle = client_handle(out->client);
    rd_kafka_topic_conf_t *conf = rd_kafka_default_topic_conf_dup(handle);
    rd_kafka_topic_conf_set_partitioner_cb(conf, choose_partition);
    rd_kafka_topic_conf_set_opaque(conf, out);
    out->topics[which] = rd_kafka_topic_new(handle, out->names[which], conf);
    return out->topics[which] ? topic_count_partitions(out->client, out->names[which], error) > 0
                              : fail_usage(error, "kafka.properties: librdkafka refuses a property of topics (%s)",
                                           rd_kafka_err2str(rd_kafka_last_error()));
}

char *transactional_id_new(const stream_settings *settings, bool throwaway) {
    const char *given = stream_property(settings, "transactional.id");
    const char *instance = stream_property(settings, "group.instance.id");
    uint64_t nonce;
    buffer id = {0};
    if (given && !throwaway) {
        buffer_print(&id, given);
    } else if (instance && !throwaway) {
        buffer_printf(&id, "%s-%s", settings->group, instance);
    } else if (getrandom(&nonce, sizeof nonce, 0) == sizeof nonce) {
        buffer_printf(&id, "%s-%016llx", settings->group, (unsigned long long)nonce);
    } else {
        return NULL;
    }
    return buffer_take(&id);
}

bool transactions_start(kafka_client *producer, failure *error) {
    const double since = clock_seconds();
    for (rd_kafka_error_t *cause; (cause = rd_kafka_init_transactions(client_handle(producer), 1000));) {
        const bool retriable = rd_kafka_error_is_retriable(cause);
        const bool refused = kafka_explain_error(client_cluster(producer)->settings, cause, error);
        if (refused || !retriable || !client_may_retry(producer, since, error)) {
            return refused ? false : fail_within(error, "cannot start transactions (kafka.delivery)");
        }
    }
    return true;
}

kafka_producer *producer_new(const cluster *target, const record_settings *records, const char *transactional_id,
                             thread_waker *waker, failure *error) {
    kafka_producer *out = malloc(sizeof *out);
    if (!out) {
        fail_memory(error);
        return NULL;
    }
    *out = (kafka_producer){.records = records,
                            .waker = waker,
                            .by_key = partitioner_named(stream_property(target->settings, "partitioner")),
                            .names = {target->settings->output_topic, target->settings->dead_letter_topic}};
    TAILQ_INIT(&out->sent);
    TAILQ_INIT(&out->refused);
    if (learn_limits(out, target, error)) {
        out->client = connect_producer(out, target, transactional_id, error);
    }
    if (!out->client || !open_topic(out, RESULTS, error) || !open_topic(out, DEAD_LETTERS, error) ||
        (transactional_id && !transactions_start(out->client, error))) {
        producer_free(out);
        return NULL;
    }
    return out;
}

void producer_free(kafka_producer *out) {
    if (!out) {
        return;
    }
    for (int i = 0; i < TOPIC_COUNT; i++) {
        if (out->topics[i]) {
            rd_kafka_topic_destroy(out->topics[i]);
        }
    }
    client_free(out->client);
    input_messages_free(&out->sent);
    input_messages_free(&out->refused);
    free(out);
}

kafka_client *producer_client(const kafka_producer *out) {
    return out->client;
}

size_t producer_limit(const kafka_producer *out, bool dead_letters) {
    return out->limits[dead_letters ? DEAD_LETTERS : RESULTS];
}

static int destination_of(const input_message *record) {
    return record->task.outcome == TASK_REJECTED ? DEAD_LETTERS : RESULTS;
}

const char *producer_topic_of(const kafka_producer *out, const input_message *record) {
    return out->names[destination_of(record)];
}

bool producer_send(kafka_producer *out, input_message *record) {
    const int which = destination_of(record);
    const output_message message = which == DEAD_LETTERS ? output_message_of_dead_letter(record, out->limits[which])
                                                         : output_message_of_result(record, out->records);
    const rd_kafka_vu_t parts[] = {
        {RD_KAFKA_VTYPE_RKT, .u.rkt = out->topics[which]},
        {RD_KAFKA_VTYPE_KEY, .u.mem = {(void *)message.key.data, message.key.length}},
        {RD_KAFKA_VTYPE_VALUE, .u.mem = {(void *)message.value.data, message.value.length}},
        {RD_KAFKA_VTYPE_TIMESTAMP, .u.i64 = message.timestamp},
        {RD_KAFKA_VTYPE_OPAQUE, .u.ptr = record},
        {RD_KAFKA_VTYPE_HEADERS, .u.headers = message.headers},
    };
    rd_kafka_error_t *cause =
        rd_kafka_produceva(client_handle(out->client), parts, sizeof parts / sizeof *parts - !message.headers);
    record->delivery_error = rd_kafka_error_code(cause);
    rd_kafka_error_destroy(cause);
    if (record->delivery_error && message.headers) {
        rd_kafka_headers_destroy(message.headers);
    }
    if (record->delivery_error == RD_KAFKA_RESP_ERR__QUEUE_FULL && out->in_flight) {
        return false;
    }
    out->in_flight++;
    if (record->delivery_error) {
        TAILQ_INSERT_TAIL(&out->refused, &record->task, link);
        waker_wake(out->waker);
    } else {
        TAILQ_INSERT_TAIL(&out->sent, &record->task, link);
    }
    return true;
}

error_class producer_poll(kafka_producer *out, task_list *reports, failure *error) {
    for (input_message *record; (record = input_messages_pop(&out->refused)); out->in_flight--) {
        TAILQ_INSERT_TAIL(reports, &record->task, link);
    }
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(client_queue(out->client), 0));) {
        const rd_kafka_event_type_t type = rd_kafka_event_type(event);
        const error_class outcome =
            type == RD_KAFKA_EVENT_ERROR ? client_judge(out->client, event, error) : ERROR_PASSING;
        for (const rd_kafka_message_t *report;
             type == RD_KAFKA_EVENT_DR && (report = rd_kafka_event_message_next(event)); out->in_flight--) {
            input_message *record = report->_private;
            record->delivery_error = report->err;
            TAILQ_REMOVE(&out->sent, &record->task, link);
            TAILQ_INSERT_TAIL(reports, &record->task, link);
        }
        rd_kafka_event_destroy(event);
        if (outcome != ERROR_PASSING) {
            waker_wake(out->waker);
            return outcome;
        }
    }
    return ERROR_PASSING;
}

size_t producer_in_flight(const kafka_producer *out) {
    return out->in_flight;
}

void producer_purge(kafka_producer *out) {
    rd_kafka_purge(client_handle(out->client),
                   RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}
