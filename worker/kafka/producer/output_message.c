#include "worker/kafka/producer/output_message.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { HEADER_FRAMING_BYTES = 10 };

/* Which parts of the input are replaced, so that the headers that describe them would mislead. */
enum { NEW_VALUE = 1, NEW_KEY = 2 };

static const struct {
    const char *pattern;
    unsigned describes;
} FORMAT_HEADERS[] = {
    {SCHEMA_ID_HEADER, NEW_VALUE},    {"apicurio.value.*", NEW_VALUE}, {"__TypeId__", NEW_VALUE},
    {"__ContentTypeId__", NEW_VALUE}, {"content-type", NEW_VALUE},     {"__key_schema_id", NEW_KEY},
    {"apicurio.key.*", NEW_KEY},      {"__KeyTypeId__", NEW_KEY},      {"__Key_TypeId__", NEW_KEY},
};

static size_t header_size(const char *name, size_t length) {
    return HEADER_FRAMING_BYTES + strlen(name) + length;
}

static bool is_carried(const char *name, unsigned replaced) {
    if (strncmp(name, ERROR_HEADER_PREFIX, strlen(ERROR_HEADER_PREFIX)) == 0) {
        return false;
    }
    for (size_t i = 0; i < sizeof FORMAT_HEADERS / sizeof *FORMAT_HEADERS; i++) {
        if (replaced & FORMAT_HEADERS[i].describes && fnmatch(FORMAT_HEADERS[i].pattern, name, FNM_CASEFOLD) == 0) {
            return false;
        }
    }
    return true;
}

/* Returns the size of the input's headers that carry over, and adds them to `out` unless that is NULL. */
static size_t carry_headers(const input_message *record, unsigned replaced, rd_kafka_headers_t *out) {
    const char *name;
    const void *value;
    size_t total = 0, length;
    for (size_t i = 0; record->headers && !rd_kafka_header_get_all(record->headers, i, &name, &value, &length); i++) {
        if (is_carried(name, replaced)) {
            total += header_size(name, length);
            if (out) {
                rd_kafka_header_add(out, name, -1, value, (ssize_t)length);
            }
        }
    }
    return total;
}

static bool is_keyed_by_id(const input_message *record, const record_settings *settings) {
    return settings->key == OUTPUT_KEY_ID && record->task.passthrough && record->task.passthrough->id.data;
}

static ht_string result_key(const input_message *record, const record_settings *settings) {
    return is_keyed_by_id(record, settings) ? record->task.passthrough->id : record->task.message.key;
}

static unsigned replaced_parts(const input_message *record, const record_settings *settings) {
    return NEW_VALUE | (is_keyed_by_id(record, settings) ? NEW_KEY : 0);
}

/* 0 is now. Brokers refuse a timestamp that lies far ahead, as the date of a coming issue or an embargo does. */
static int64_t result_timestamp(const input_message *record, const record_settings *settings) {
    const int64_t own_date = record->task.passthrough ? record->task.passthrough->timestamp : 0;
    if (own_date) {
        return own_date / 1000 <= time(NULL) ? own_date : 0;
    }
    return settings->timestamp == OUTPUT_TIMESTAMP_INPUT ? record->timestamp : 0;
}

size_t output_message_overhead(const input_message *record, const record_settings *settings) {
    return MESSAGE_FRAMING_BYTES + result_key(record, settings).length +
           carry_headers(record, replaced_parts(record, settings), NULL);
}

size_t output_message_room(const tagging_task *task, const record_settings *settings) {
    const input_message *record = (const input_message *)task;
    const size_t overhead = output_message_overhead(record, settings);
    return record->result_limit > overhead ? record->result_limit - overhead : 0;
}

output_message output_message_of_result(const input_message *record, const record_settings *settings) {
    const output_message result = {
        .key = result_key(record, settings),
        .value = {record->task.output, record->task.output_length},
        .headers = record->headers ? rd_kafka_headers_new(rd_kafka_header_cnt(record->headers)) : NULL,
        .timestamp = result_timestamp(record, settings),
    };
    carry_headers(record, replaced_parts(record, settings), result.headers);
    return result;
}

static size_t shorten(size_t *length, size_t room) {
    *length = *length < room ? *length : room;
    return room - *length;
}

output_message output_message_of_dead_letter(const input_message *record, size_t limit) {
    char partition[16], offset[24];
    snprintf(partition, sizeof partition, "%" PRId32, record->source.partition);
    snprintf(offset, sizeof offset, "%" PRId64, record->source.offset);
    const char *const labels[][2] = {
        {ERROR_HEADER_PREFIX "code", reject_name(record->task.code)},
        {ERROR_HEADER_PREFIX "message", record->task.reason},
        {ERROR_HEADER_PREFIX "topic", record->source.topic},
        {ERROR_HEADER_PREFIX "partition", partition},
        {ERROR_HEADER_PREFIX "offset", offset},
        {TRUNCATED_HEADER, "true"},
    };
    enum { ALWAYS = sizeof labels / sizeof *labels - 1 };

    size_t fixed = MESSAGE_FRAMING_BYTES;
    for (size_t i = 0; i < ALWAYS; i++) {
        fixed += header_size(labels[i][0], strlen(labels[i][1]));
    }
    const size_t carried = carry_headers(record, 0, NULL);
    output_message letter = {.key = record->task.message.key,
                             .value = record->task.message.value,
                             .headers = rd_kafka_headers_new(ALWAYS + 1)};
    const bool too_large = fixed + carried + letter.key.length + letter.value.length > limit;
    const bool truncated = too_large || record->incomplete || input_message_header(record, TRUNCATED_HEADER).data;
    fixed += truncated ? header_size(labels[ALWAYS][0], strlen(labels[ALWAYS][1])) : 0;

    size_t room = shorten(&letter.key.length, limit > fixed ? limit - fixed : 0);
    if (carried <= room) {
        room -= carry_headers(record, 0, letter.headers);
    }
    shorten(&letter.value.length, room);
    for (size_t i = 0; i < ALWAYS + (size_t)truncated; i++) {
        rd_kafka_header_add(letter.headers, labels[i][0], -1, labels[i][1], -1);
    }
    return letter;
}

size_t output_message_dead_letter_size(const input_message *record) {
    output_message letter = output_message_of_dead_letter(record, SIZE_MAX);
    size_t size = MESSAGE_FRAMING_BYTES + letter.key.length + letter.value.length, length;
    const char *name;
    const void *value;
    for (size_t i = 0; !rd_kafka_header_get_all(letter.headers, i, &name, &value, &length); i++) {
        size += header_size(name, length);
    }
    rd_kafka_headers_destroy(letter.headers);
    return size;
}
