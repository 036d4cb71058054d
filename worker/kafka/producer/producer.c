#include "worker/kafka/producer/producer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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
    topic_info infos[TOPIC_COUNT];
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
    const kafka_producer *producer = topic_opaque;
    const input_message *record = message_opaque;
    return key ? producer->by_key(topic, key, length, partitions, NULL, NULL) : record->source.partition % partitions;
}

static kafka_client *new_client(const kafka_producer *producer, const cluster *target, const char *transactional_id,
                                failure *error) {
    const size_t results = producer->infos[RESULTS].max_bytes, letters = producer->infos[DEAD_LETTERS].max_bytes;
    /* Sizes are checked before producing, and a limit may be raised, so librdkafka is given none. */
    const size_properties sizes = size_properties_for(target->settings, MIN(results, letters), SIZE_MAX);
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
    return client_new(target, &(client_options){RD_KAFKA_PRODUCER, defaults, fixed, producer->waker}, error);
}

/* It waits for the metadata, or the first results would wait a second for it. */
static bool open_topic(kafka_producer *producer, int which, failure *error) {
    rd_kafka_t *handle = client_handle(producer->client);
    rd_kafka_topic_conf_t *conf = rd_kafka_default_topic_conf_dup(handle);
    rd_kafka_topic_conf_set_partitioner_cb(conf, choose_partition);
    rd_kafka_topic_conf_set_opaque(conf, producer);
    producer->topics[which] = rd_kafka_topic_new(handle, producer->names[which], conf);
    if (!producer->topics[which]) {
        return fail_usage(error, "kafka.properties: librdkafka refuses a property of topics (%s)",
                          rd_kafka_err2str(rd_kafka_last_error()));
    }
    return topic_count_partitions(producer->client, producer->names[which], error) > 0;
}

static bool connect_producer(kafka_producer *producer, const cluster *target, const char *transactional_id,
                             failure *error) {
    if (!size_limits_read(target, producer->names, TOPIC_COUNT, producer->infos, error)) {
        return false;
    }
    producer->client = new_client(producer, target, transactional_id, error);
    if (!producer->client) {
        return false;
    }
    for (int i = 0; i < TOPIC_COUNT; i++) {
        if (!open_topic(producer, i, error)) {
            return false;
        }
    }
    return true;
}

kafka_producer *producer_new(const cluster *target, const record_settings *records, const char *transactional_id,
                             thread_waker *waker, failure *error) {
    kafka_producer *producer = malloc(sizeof *producer);
    if (!producer) {
        fail_memory(error);
        return NULL;
    }
    *producer = (kafka_producer){.records = records,
                                 .waker = waker,
                                 .by_key = partitioner_named(kafka_property(target->settings, "partitioner")),
                                 .names = {target->settings->output_topic, target->settings->dead_letter_topic}};
    TAILQ_INIT(&producer->sent);
    TAILQ_INIT(&producer->refused);
    if (!connect_producer(producer, target, transactional_id, error)) {
        producer_free(producer);
        return NULL;
    }
    return producer;
}

void producer_free(kafka_producer *producer) {
    if (!producer) {
        return;
    }
    for (int i = 0; i < TOPIC_COUNT; i++) {
        if (producer->topics[i]) {
            rd_kafka_topic_destroy(producer->topics[i]);
        }
    }
    client_free(producer->client);
    input_messages_free(&producer->sent);
    input_messages_free(&producer->refused);
    free(producer);
}

void producer_abandon(kafka_producer *producer) {
    client_abandon(producer->client);
    free(producer);
}

kafka_client *producer_client(const kafka_producer *producer) {
    return producer->client;
}

size_t producer_limit(const kafka_producer *producer, bool dead_letters) {
    return producer->infos[dead_letters ? DEAD_LETTERS : RESULTS].max_bytes;
}

bool producer_knows_limit(const kafka_producer *producer, bool dead_letters) {
    return producer->infos[dead_letters ? DEAD_LETTERS : RESULTS].limit_known;
}

bool producer_refresh_limits(kafka_producer *producer) {
    for (int i = 0; i < TOPIC_COUNT; i++) {
        topic_info now;
        if (!topic_try_describe(producer->client, producer->names[i], &now)) {
            return false;
        }
        /* A lower limit needs smaller batches, and so a new producer. The first batch that fails leads to that. */
        if (now.max_bytes > producer->infos[i].max_bytes) {
            log_info(client_cluster(producer->client)->log, "the topic %s now takes messages of up to %zu bytes",
                     producer->names[i], now.max_bytes);
            producer->infos[i] = now;
        }
    }
    return true;
}

static int destination_of(const input_message *record) {
    return record->task.outcome == TASK_REJECTED ? DEAD_LETTERS : RESULTS;
}

const char *producer_topic_of(const kafka_producer *producer, const input_message *record) {
    return producer->names[destination_of(record)];
}

bool producer_send(kafka_producer *producer, input_message *record) {
    const int which = destination_of(record);
    const output_message message = which == DEAD_LETTERS
                                       ? output_message_of_dead_letter(record, producer->infos[which].max_bytes)
                                       : output_message_of_result(record, producer->records);
    const rd_kafka_vu_t parts[] = {
        {RD_KAFKA_VTYPE_RKT, .u.rkt = producer->topics[which]},
        {RD_KAFKA_VTYPE_KEY, .u.mem = {(void *)message.key.data, message.key.length}},
        {RD_KAFKA_VTYPE_VALUE, .u.mem = {(void *)message.value.data, message.value.length}},
        {RD_KAFKA_VTYPE_TIMESTAMP, .u.i64 = message.timestamp},
        {RD_KAFKA_VTYPE_OPAQUE, .u.ptr = record},
        {RD_KAFKA_VTYPE_HEADERS, .u.headers = message.headers},
    };
    rd_kafka_error_t *cause =
        rd_kafka_produceva(client_handle(producer->client), parts, sizeof parts / sizeof *parts - !message.headers);
    record->delivery_error = rd_kafka_error_code(cause);
    rd_kafka_error_destroy(cause);
    if (record->delivery_error && message.headers) {
        rd_kafka_headers_destroy(message.headers);
    }
    if (record->delivery_error == RD_KAFKA_RESP_ERR__QUEUE_FULL && producer->in_flight) {
        return false;
    }
    producer->in_flight++;
    if (record->delivery_error) {
        TAILQ_INSERT_TAIL(&producer->refused, &record->task, link);
        waker_wake(producer->waker);
    } else {
        TAILQ_INSERT_TAIL(&producer->sent, &record->task, link);
    }
    return true;
}

static void take_reports(kafka_producer *producer, rd_kafka_event_t *event, task_list *reports) {
    for (const rd_kafka_message_t *report; (report = rd_kafka_event_message_next(event));) {
        input_message *record = report->_private;
        record->delivery_error = report->err;
        TAILQ_REMOVE(&producer->sent, &record->task, link);
        TAILQ_INSERT_TAIL(reports, &record->task, link);
        producer->in_flight--;
    }
}

error_class producer_poll(kafka_producer *producer, task_list *reports, failure *error) {
    for (input_message *record; (record = input_messages_pop(&producer->refused)); producer->in_flight--) {
        TAILQ_INSERT_TAIL(reports, &record->task, link);
    }
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(client_queue(producer->client), 0));) {
        error_class outcome = ERROR_TRANSIENT;
        if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR) {
            outcome = client_classify_error(producer->client, event, error);
        } else if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR) {
            take_reports(producer, event, reports);
        }
        rd_kafka_event_destroy(event);
        if (outcome != ERROR_TRANSIENT) {
            waker_wake(producer->waker);
            return outcome;
        }
    }
    return ERROR_TRANSIENT;
}

size_t producer_in_flight(const kafka_producer *producer) {
    return producer->in_flight;
}

void producer_purge(kafka_producer *producer) {
    if (!producer->in_flight) {
        return;
    }
    rd_kafka_purge(client_handle(producer->client),
                   RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}
