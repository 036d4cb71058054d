#include "worker/kafka/input_message.h"

#include <stdlib.h>
#include <string.h>

static ht_string keep(char **room, const void *data, size_t length) {
    if (!data) {
        return (ht_string){0};
    }
    const ht_string kept = {memcpy(*room, data, length), length};
    *room += length;
    return kept;
}

job *job_new(rd_kafka_message_t *message, double now) {
    const char *topic = rd_kafka_topic_name(message->rkt);
    const size_t topic_size = strlen(topic) + 1;
    job *record = malloc(sizeof *record + topic_size + message->key_len + message->len);
    if (!record) {
        return NULL;
    }
    *record = (job){.read_at = now};
    char *room = record->bytes;
    record->source = (record_source){keep(&room, topic, topic_size).data, message->partition, message->offset};
    if (!message->err) {
        const int64_t timestamp = rd_kafka_message_timestamp(message, NULL);
        record->timestamp = timestamp > 0 ? timestamp : 0;
        record->key = keep(&room, message->key, message->key_len);
        record->value = keep(&room, message->payload, message->len);
        rd_kafka_message_detach_headers(message, &record->headers);
    }
    return record;
}

void job_free(job *done) {
    if (!done) {
        return;
    }
    if (done->headers) {
        rd_kafka_headers_destroy(done->headers);
    }
    passthrough_free(done->passthrough);
    free(done->reason);
    free(done->result);
    free(done);
}

size_t job_size(const job *record) {
    enum { PER_HEADER = 64 };
    size_t size = sizeof *record + record->key.length + record->value.length + record->result_length;
    const char *name;
    const void *value;
    for (size_t i = 0, length; record->headers && !rd_kafka_header_get_all(record->headers, i, &name, &value, &length);
         i++) {
        size += PER_HEADER + strlen(name) + length;
    }
    return size + (record->passthrough ? record->passthrough->size : 0);
}

ht_string job_header(const job *record, const char *name) {
    const void *value;
    size_t length;
    const bool found = record->headers && !rd_kafka_header_get_last(record->headers, name, &value, &length);
    return found ? (ht_string){value, length} : (ht_string){0};
}

record_message job_message(const job *record) {
    return (record_message){record->value, record->key, job_header(record, SCHEMA_ID_HEADER)};
}

job *jobs_pop(job_list *jobs) {
    job *first = TAILQ_FIRST(jobs);
    if (first) {
        TAILQ_REMOVE(jobs, first, link);
    }
    return first;
}

void jobs_free(job_list *jobs) {
    for (job *first = TAILQ_FIRST(jobs), *next; first; first = next) {
        next = TAILQ_NEXT(first, link);
        job_free(first);
    }
    TAILQ_INIT(jobs);
}
