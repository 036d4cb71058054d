#include "worker/kafka/producer/output_message.h"

#include <string.h>

#include "tests/unit/test.h"

enum { LONGEST = 3000, LEAST_LIMIT = 500 };

static size_t varint_size(size_t value) {
    size_t size = 1;
    for (value *= 2; value >= 128; value /= 128) {
        size++;
    }
    return size;
}

/* Of a batch that holds only this record, by Kafka's message format 2. */
static size_t wire_size(const output_message *message) {
    enum { BATCH_HEADER = 61, ATTRIBUTES_AND_DELTAS = 3 };
    size_t body = ATTRIBUTES_AND_DELTAS + varint_size(message->key.length) + message->key.length +
                  varint_size(message->value.length) + message->value.length;
    size_t count = 0, length;
    const char *name;
    for (const void *value; !rd_kafka_header_get_all(message->headers, count, &name, &value, &length); count++) {
        body += varint_size(strlen(name)) + strlen(name) + varint_size(length) + length;
    }
    body += varint_size(count);
    return BATCH_HEADER + varint_size(body) + body;
}

static bool has_header(const output_message *message, const char *name) {
    const void *value;
    return !rd_kafka_header_get_last(message->headers, name, &value, &(size_t){0});
}

static void a_dead_letter_always_fits_and_says_if_it_was_cut(void **state) {
    (void)state;
    static const char FILLER[LONGEST];
    uint64_t seed = 1;
    int cut = 0;
    for (int round = 0; round < 5000; round++) {
        input_message record = {.source = {"sentences", 11, INT64_MAX},
                                .task.message.key = {FILLER, (size_t)random_between(&seed, 0, LONGEST)},
                                .task.message.value = {FILLER, (size_t)random_between(&seed, 0, LONGEST)},
                                .headers = rd_kafka_headers_new(2),
                                .task.code = REJECT_INVALID_JSON,
                                .task.reason = "it is not JSON"};
        rd_kafka_header_add(record.headers, "trace", -1, FILLER, random_between(&seed, 0, LONGEST));
        rd_kafka_header_add(record.headers, ERROR_HEADER_PREFIX "old", -1, "x", 1);
        const size_t limit = (size_t)random_between(&seed, LEAST_LIMIT, 3 * LONGEST);

        const output_message letter = output_message_of_dead_letter(&record, limit);
        const bool whole = letter.key.length == record.task.message.key.length &&
                           letter.value.length == record.task.message.value.length && has_header(&letter, "trace");
        assert_true(wire_size(&letter) <= limit);
        assert_int_equal(has_header(&letter, TRUNCATED_HEADER), !whole);
        assert_true(has_header(&letter, ERROR_HEADER_PREFIX "code") && !has_header(&letter, ERROR_HEADER_PREFIX "old"));
        assert_true(letter.key.length == record.task.message.key.length || !letter.value.length);
        assert_int_equal(output_message_dead_letter_size(&record) <= limit, whole);
        cut += !whole;
        rd_kafka_headers_destroy(letter.headers);
        rd_kafka_headers_destroy(record.headers);
    }
    assert_in_range(cut, 1000, 4000);
}

static void a_result_drops_the_headers_that_would_mislead(void **state) {
    (void)state;
    const record_settings settings = {0};
    input_message record = {.task = {.message.key = {"k", 1}, .output = "{}", .output_length = 2},
                            .headers = rd_kafka_headers_new(4)};
    const char *const names[] = {SCHEMA_ID_HEADER, "headtail.error.code", "apicurio.value.globalId", "__TypeId__",
                                 "Content-Type",   "__key_schema_id",     "apicurio.key.globalId",   "trace"};
    enum { DROPPED = 5, COUNT = sizeof names / sizeof *names };
    for (size_t i = 0; i < COUNT; i++) {
        rd_kafka_header_add(record.headers, names[i], -1, "x", 1);
    }
    const output_message result = output_message_of_result(&record, &settings);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(has_header(&result, names[i]), i >= DROPPED);
    }
    assert_true(wire_size(&result) <= output_message_overhead(&record, &settings) + record.task.output_length);
    rd_kafka_headers_destroy(result.headers);
    rd_kafka_headers_destroy(record.headers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dead_letter_always_fits_and_says_if_it_was_cut),
        cmocka_unit_test(a_result_drops_the_headers_that_would_mislead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
