#include "worker/kafka/producer/topic_writer.h"

#include <stdlib.h>

#include "worker/base/buffer.h"
#include "worker/base/clock.h"
#include "worker/formats/avro/builtin.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/kafka/producer/producer.h"
#include "worker/records/result_writer.h"

enum { WAIT_MILLISECONDS = 200 };

struct topic_writer {
    const record_settings *records;
    const char *topic;
    size_t limit;
    kafka_client *client;
    record_converter *converter;
    int64_t schema_id;
    buffer wrapped;
    size_t in_flight;
    double heard_at; /* When a message was last delivered, or none was waiting. */
};

static const char *first_named_input(const stream_settings *settings, failure *error) {
    for (size_t i = 0; i < settings->topics.count; i++) {
        if (!topic_is_pattern(settings->topics.items[i])) {
            return settings->topics.items[i];
        }
    }
    fail_usage(error, "input.topics has only patterns. Name the topic to write to: --set input.topics=NAME");
    return NULL;
}

static bool connect_writer(topic_writer *in, const cluster *target, failure *error) {
    kafka_client *probe = client_new(target, &(client_options){.type = RD_KAFKA_PRODUCER}, error);
    topic_facts facts;
    const bool described = probe && topic_describe(probe, in->topic, &facts, error);
    client_free(probe);
    if (!described) {
        return false;
    }
    in->limit = facts.max_bytes;
    const size_properties sizes = size_properties_for(target->settings, in->limit, in->limit);
    const property defaults[] = {{"partitioner", "murmur2_random"}, {"queue.buffering.max.kbytes", "65536"}, {0}};
    const property fixed[] = {{"enable.idempotence", "true"},
                              {"batch.size", sizes.batch_size},
                              {"message.max.bytes", sizes.message_max_bytes},
                              {0}};
    in->client = client_new(target, &(client_options){RD_KAFKA_PRODUCER, defaults, fixed, NULL}, error);
    return in->client && topic_count_partitions(in->client, in->topic, error);
}

topic_writer *topic_writer_new(const cluster *target, const record_settings *records, schema_registry *registry,
                               failure *error) {
    topic_writer *in = calloc(1, sizeof *in);
    if (!in) {
        fail_memory(error);
        return NULL;
    }
    in->records = records;
    in->schema_id = NO_SCHEMA_ID;
    if ((in->topic = first_named_input(target->settings, error)) &&
        (in->converter = converter_new(records, registry_source(registry), error)) &&
        connect_writer(in, target, error) &&
        (!converter_writes_avro(in->converter) ||
         schemas_prepare(registry, target, in->topic, sentence_schema, &in->schema_id, error))) {
        return in;
    }
    topic_writer_free(in);
    return NULL;
}

void topic_writer_free(topic_writer *in) {
    if (in) {
        client_free(in->client);
        converter_free(in->converter);
        buffer_free(&in->wrapped);
        free(in);
    }
}

const char *topic_writer_topic(const topic_writer *in) {
    return in->topic;
}

static bool take_event(topic_writer *in, rd_kafka_event_t *event, failure *error) {
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR) {
        return client_judge(in->client, event, error) == ERROR_PASSING;
    }
    for (const rd_kafka_message_t *report; (report = rd_kafka_event_message_next(event)); in->in_flight--) {
        if (report->err) {
            kafka_explain(client_cluster(in->client)->settings, report->err, in->topic, NULL, error);
            return false;
        }
        in->heard_at = clock_seconds();
    }
    return true;
}

static bool serve(topic_writer *in, int milliseconds, failure *error) {
    bool ok = true;
    for (rd_kafka_event_t *event; ok && (event = rd_kafka_queue_poll(client_queue(in->client), milliseconds));
         milliseconds = 0) {
        ok = take_event(in, event, error);
        rd_kafka_event_destroy(event);
    }
    const cluster *target = client_cluster(in->client);
    return ok && (!milliseconds || clock_seconds() - in->heard_at < target->retry_seconds ||
                  fail(error, "the brokers at %s (kafka.brokers) have not acknowledged the last %zu records",
                       target->settings->brokers, in->in_flight));
}

/* The text as the record that `run` would find it in. */
static ht_string wrap_text(topic_writer *in, ht_string text) {
    buffer_clear(&in->wrapped);
    buffer_print(&in->wrapped, "{\"text\":\"");
    /* Not buffer_json_string, which would mend bytes that are not UTF-8 instead of having them refused. */
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || byte == '"' || byte == '\\') {
            buffer_printf(&in->wrapped, "\\u%04x", byte);
        } else {
            buffer_put(&in->wrapped, (char)byte);
        }
    }
    buffer_print(&in->wrapped, "\"}");
    return (ht_string){in->wrapped.data, in->wrapped.length};
}

static bool produce(topic_writer *in, ht_string key, ht_string value, failure *error) {
    in->heard_at = in->in_flight ? in->heard_at : clock_seconds();
    rd_kafka_resp_err_t code;
    while ((code = rd_kafka_producev(client_handle(in->client), RD_KAFKA_V_TOPIC(in->topic),
                                     RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(key.data, key.length),
                                     RD_KAFKA_V_VALUE((void *)value.data, value.length), RD_KAFKA_V_END)) ==
               RD_KAFKA_RESP_ERR__QUEUE_FULL &&
           in->in_flight) {
        if (!serve(in, WAIT_MILLISECONDS, error)) {
            return false;
        }
    }
    in->in_flight += !code;
    if (!serve(in, 0, error)) {
        return false;
    }
    if (code) {
        kafka_explain(client_cluster(in->client)->settings, code, in->topic, NULL, error);
    }
    return !code;
}

send_outcome topic_writer_send(topic_writer *in, ht_string line, bool json, rejection *why, failure *error) {
    line = json || in->records->input_format == INPUT_TEXT ? line : wrap_text(in, line);
    converted_record message;
    const record_status status =
        in->wrapped.failed ? RECORD_NO_MEMORY : convert_to_input(in->converter, line, in->schema_id, &message);
    if (status == RECORD_REJECTED) {
        *why = message.why;
        return SEND_REJECTED;
    }
    if (status != RECORD_READY) {
        fail_memory(error);
        return SEND_FAILED;
    }
    if (MESSAGE_FRAMING_BYTES + message.id.length + message.bytes.length > in->limit) {
        reject(why, REJECT_TOO_LARGE, "it passes the topic's limit of %zu bytes (the topic's max.message.bytes)",
               in->limit);
        return SEND_REJECTED;
    }
    return produce(in, message.id, message.bytes, error) ? SEND_QUEUED : SEND_FAILED;
}

bool topic_writer_flush(topic_writer *in, failure *error) {
    while (in->in_flight) {
        if (!serve(in, WAIT_MILLISECONDS, error)) {
            return false;
        }
    }
    return true;
}
