/* A reader made from `key=value` settings, and what it made of a message as one line to compare. */
#ifndef TESTS_UNIT_RECORDS_HARNESS_H
#define TESTS_UNIT_RECORDS_HARNESS_H

#include <jansson.h>

#include "worker/base/buffer.h"
#include "worker/config/config.h"
#include "worker/records/record_reader.h"
#include "worker/records/result_writer.h"

/* Last, because cmocka's macro `fail` has the name of a function of ours. */
#include "tests/unit/test.h"

/* A literal, with any NULs in it. */
#define BYTES(literal) ((ht_string){literal, sizeof(literal) - 1})
#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Confluent's frame for the ids that the harness's schema source knows. Any other id is unknown. */
#define FRAME "\0\0\0\0\1"
#define JSON_FRAME "\0\0\0\0\2"
#define WAITING_FRAME "\0\0\0\0\3"

typedef struct {
    configuration *config;
    const record_settings *settings;
    avro_tree *schema;
    schema_source source;
    record_reader *reader;
    result_writer *writer; /* Of JSON. */
    input_record input;
    buffer message, line;
} harness;

/* Appends JSON that is written with ' for ". */
void append_json(buffer *out, const char *text);

/* Whether it is valid JSON that jansson has refused. */
bool beyond_jansson(const json_error_t *fault);

/* `schema`, which may have ' for ", is the one that FRAME names. NULL: there is no registry. `settings` may be NULL. */
harness *harness_new(const char *schema, const char *const *settings);
void harness_free(harness *test);

/* Why the settings are refused. */
failure refusal_of(const char *const *settings);

/* Reads a copy that has not a byte to spare, so that a sanitizer sees any read past its end. */
record_status harness_read(harness *test, record_message message);

/* `#ID field=text field=text +copied=value`, `#ID tokens=a|b`, `#ID CODE: MESSAGE`, `#ID deleted`, `skipped` or
 * `waiting`. */
const char *outcome(harness *test, record_message message);

void check_outcome(harness *test, record_message message, const char *wanted, const char *file, int line);

/* The outcome is `wanted`, in which each `*` stands for any text. */
#define assert_message(test, wanted, ...) \
    check_outcome(test, (record_message){.value = __VA_ARGS__}, wanted, __FILE__, __LINE__)
#define assert_outcome(test, literal, wanted) assert_message(test, wanted, BYTES(literal))

#endif
