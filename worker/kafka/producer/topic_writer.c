#include "worker/kafka/producer/topic_writer.h"

#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/frame.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/kafka/producer/size_limits.h"

enum { WAIT_MILLISECONDS = 200 };

struct topic_writer {
    const char *topic;
    size_t limit;
    kafka_client *client;
    record_converter *converter;
    path_monitor *paths;
    int64_t schema_id;
    size_t in_flight;
    double delivered_at; /* When a message was last delivered, or none was waiting. */
};

static const char *first_named_input(const kafka_settings *settings, failure *error) {
    for (size_t i = 0; i < settings->topics.count; i++) {
        if (!topic_is_pattern(settings->topics.items[i])) {
            return settings->topics.items[i];
        }
    }
    fail_usage(error, "input.topics has only patterns. Name the topic to write to: --set input.topics=NAME");
    return NULL;
}

static bool connect_writer(topic_writer *writer, const cluster *target, failure *error) {
    topic_info info;
    if (!size_limits_read(target, &writer->topic, 1, &info, error)) {
        return false;
    }
    writer->limit = info.max_bytes;
    const size_properties sizes = size_properties_for(target->settings, writer->limit, writer->limit);
    const property defaults[] = {{"partitioner", "murmur2_random"}, {"queue.buffering.max.kbytes", "65536"}, {0}};
    const property fixed[] = {{"enable.idempotence", "true"},
                              {"batch.size", sizes.batch_size},
                              {"message.max.bytes", sizes.message_max_bytes},
                              {0}};
    writer->client = client_new(target, &(client_options){RD_KAFKA_PRODUCER, defaults, fixed, NULL}, error);
    if (!writer->client) {
        return false;
    }
    return topic_count_partitions(writer->client, writer->topic, error) > 0;
}

static bool start(topic_writer *writer, const cluster *target, const record_settings *records,
                  schema_registry *registry, failure *error) {
    writer->topic = first_named_input(target->settings, error);
    if (!writer->topic) {
        return false;
    }
    writer->converter = converter_new(records, NULL, error);
    if (!writer->converter) {
        return false;
    }
    writer->paths = path_monitor_new(records, target->log, error);
    if (!writer->paths || !connect_writer(writer, target, error)) {
        return false;
    }
    converter_set_monitor(writer->converter, writer->paths);
    writer->schema_id = NO_SCHEMA_ID;
    if (!converter_writes_avro(writer->converter)) {
        return true;
    }
    return schemas_prepare(registry, writer->topic, sentence_schema, target->retry_seconds, target->log,
                           &writer->schema_id, error);
}

topic_writer *topic_writer_new(const cluster *target, const record_settings *records, schema_registry *registry,
                               failure *error) {
    topic_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        fail_memory(error);
        return NULL;
    }
    if (!start(writer, target, records, registry, error)) {
        topic_writer_free(writer);
        return NULL;
    }
    return writer;
}

void topic_writer_free(topic_writer *writer) {
    if (writer) {
        client_free(writer->client);
        converter_free(writer->converter);
        path_monitor_finish(writer->paths);
        free(writer);
    }
}

const char *topic_writer_topic(const topic_writer *writer) {
    return writer->topic;
}

static bool take_event(topic_writer *writer, rd_kafka_event_t *event, failure *error) {
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR) {
        return client_classify_error(writer->client, event, error) == ERROR_TRANSIENT;
    }
    for (const rd_kafka_message_t *report; (report = rd_kafka_event_message_next(event)); writer->in_flight--) {
        if (report->err) {
            kafka_explain(client_cluster(writer->client)->settings, report->err, writer->topic, NULL, error);
            return false;
        }
        writer->delivered_at = clock_seconds();
    }
    return true;
}

/* Takes delivery reports and errors, and waits up to `milliseconds` for the first. */
static bool serve(topic_writer *writer, int milliseconds, failure *error) {
    rd_kafka_event_t *event;
    while ((event = rd_kafka_queue_poll(client_queue(writer->client), milliseconds))) {
        const bool taken = take_event(writer, event, error);
        rd_kafka_event_destroy(event);
        if (!taken) {
            return false;
        }
        milliseconds = 0;
    }
    const cluster *target = client_cluster(writer->client);
    if (milliseconds && clock_seconds() - writer->delivered_at >= target->retry_seconds) {
        return fail(error, "the brokers at %s (kafka.brokers) have not acknowledged the last %zu records",
                    target->settings->brokers, writer->in_flight);
    }
    return true;
}

static rd_kafka_resp_err_t enqueue(const topic_writer *writer, ht_string key, ht_string value) {
    return rd_kafka_producev(client_handle(writer->client), RD_KAFKA_V_TOPIC(writer->topic),
                             RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(key.data, key.length),
                             RD_KAFKA_V_VALUE((void *)value.data, value.length), RD_KAFKA_V_END);
}

static bool produce(topic_writer *writer, ht_string key, ht_string value, failure *error) {
    if (!writer->in_flight) {
        writer->delivered_at = clock_seconds();
    }
    rd_kafka_resp_err_t code = enqueue(writer, key, value);
    while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && writer->in_flight) {
        if (!serve(writer, WAIT_MILLISECONDS, error)) {
            return false;
        }
        code = enqueue(writer, key, value);
    }
    writer->in_flight += !code;
    if (!serve(writer, 0, error)) {
        return false;
    }
    if (code) {
        kafka_explain(client_cluster(writer->client)->settings, code, writer->topic, NULL, error);
        return false;
    }
    return true;
}

send_outcome topic_writer_send(topic_writer *writer, const record_message *record, rejection *why, failure *error) {
    converted_record message;
    const record_status status = convert_to_input(writer->converter, record, writer->schema_id, &message);
    if (status == RECORD_REJECTED) {
        *why = message.why;
        return SEND_REJECTED;
    }
    if (status != RECORD_READY) {
        fail_memory(error);
        return SEND_FAILED;
    }
    if (MESSAGE_FRAMING_BYTES + message.id.length + message.bytes.length > writer->limit) {
        reject(why, REJECT_TOO_LARGE, "it passes the topic's limit of %zu bytes (the topic's max.message.bytes)",
               writer->limit);
        return SEND_REJECTED;
    }
    return produce(writer, message.id, message.bytes, error) ? SEND_QUEUED : SEND_FAILED;
}

bool topic_writer_flush(topic_writer *writer, failure *error) {
    while (writer->in_flight) {
        if (!serve(writer, WAIT_MILLISECONDS, error)) {
            return false;
        }
    }
    return true;
}
