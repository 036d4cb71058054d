#include "worker/kafka/input_message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static ht_string keep(char **room, const void *data, size_t length) {
    if (!data) {
        return (ht_string){0};
    }
    const ht_string kept = {memcpy(*room, data, length), length};
    *room += length;
    return kept;
}

static void find_schema_headers(input_message *record) {
    record_message *message = &record->task.message;
    message->topic = record->source.topic;
    message->value_headers = (schema_headers){input_message_header(record, SCHEMA_ID_HEADER),
                                              input_message_header(record, "apicurio.value.globalId"),
                                              input_message_header(record, "apicurio.value.contentId")};
    message->key_headers = (schema_headers){input_message_header(record, "__key_schema_id"),
                                            input_message_header(record, "apicurio.key.globalId"),
                                            input_message_header(record, "apicurio.key.contentId")};
}

input_message *input_message_new(rd_kafka_message_t *message, size_t max_value, double now) {
    const char *topic = rd_kafka_topic_name(message->rkt);
    const size_t topic_size = strlen(topic) + 1;
    const size_t value_size = MIN(message->len, max_value);
    input_message *record = malloc(sizeof *record + topic_size + message->key_len + value_size);
    if (!record) {
        return NULL;
    }
    *record = (input_message){.task.source = &record->source, .read_at = now};
    char *room = record->bytes;
    record->source = (record_source){keep(&room, topic, topic_size).data, message->partition, message->offset};
    if (!message->err) {
        const int64_t timestamp = rd_kafka_message_timestamp(message, NULL);
        record->timestamp = timestamp > 0 ? timestamp : 0;
        record->task.message.key = keep(&room, message->key, message->key_len);
        record->task.message.value = keep(&room, message->payload, value_size);
        const rd_kafka_resp_err_t code = rd_kafka_message_detach_headers(message, &record->headers);
        record->incomplete = value_size < message->len || (code && code != RD_KAFKA_RESP_ERR__NOENT);
        find_schema_headers(record);
    }
    return record;
}

void input_message_free(input_message *record) {
    if (!record) {
        return;
    }
    if (record->headers) {
        rd_kafka_headers_destroy(record->headers);
    }
    task_destroy(&record->task);
    free(record);
}

size_t input_message_size(const input_message *record) {
    enum { PER_HEADER = 64 };
    size_t size = sizeof *record + record->task.message.key.length + record->task.message.value.length +
                  record->task.output_length;
    const char *name;
    const void *value;
    for (size_t i = 0, length; record->headers && !rd_kafka_header_get_all(record->headers, i, &name, &value, &length);
         i++) {
        size += PER_HEADER + strlen(name) + length;
    }
    return size + (record->task.passthrough ? record->task.passthrough->size : 0);
}

ht_string input_message_header(const input_message *record, const char *name) {
    const void *value;
    size_t length;
    const bool found = record->headers && !rd_kafka_header_get_last(record->headers, name, &value, &length);
    return found ? (ht_string){value, length} : (ht_string){0};
}

input_message *input_messages_pop(task_list *tasks) {
    return (input_message *)task_list_pop(tasks);
}

void input_messages_free(task_list *tasks) {
    for (tagging_task *first = TAILQ_FIRST(tasks), *next; first; first = next) {
        next = TAILQ_NEXT(first, link);
        input_message_free((input_message *)first);
    }
    TAILQ_INIT(tasks);
}
