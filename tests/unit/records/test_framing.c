/* How a message's format and schema are told. */
#include "worker/formats/avro/builtin.h"

#include "tests/unit/records/harness.h"

/* {"id": null, "tokens": null, "text": "avro"} in schemas/sentence.avsc. Bare, it starts as Confluent's frame does. */
#define AVRO "\0\0\2\10avro"
#define JSON "{\"text\":\"json\"}"
#define SINGLE_OBJECT "\xc3\1\xd2\x97\x14\x90\xfa\x6a\xfc\xc4"
#define GUID_OF(last) \
    "\1"              \
    "0123456789abcde" last
#define OWN_SCHEMA "input.schema=" HEADTAIL_SOURCE_DIR "/schemas/sentence.avsc"

static void without_a_registry(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_outcome(test, SINGLE_OBJECT AVRO, "- text=avro");
    assert_outcome(test, FRAME JSON, "- text=json");
    assert_outcome(test, "\0\0\0\0\0" JSON, "- text=json");
    assert_outcome(test, "\0\0\0\0\0\0\0\0\7" JSON, "- text=json");
    assert_outcome(test, FRAME AVRO, "- unknown_schema: *schema 1 *set registry.url");
    assert_outcome(test, "\xc3\1\1\0\0\0\0\0\0\0" AVRO, "- unknown_schema: *0000000000000001*input.schema*");
    assert_outcome(test, "IL-2 binds.", "- unknown_format: *not JSON, and not Avro*input.format*");
    assert_outcome(test, "", "- unknown_format: the record is empty*");
    assert_message(test, "- unknown_schema: *header*registry.url", BYTES(AVRO),
                   .value_headers.confluent = BYTES(FRAME));
    assert_message(test, "- text=json", BYTES(JSON), .value_headers.confluent = BYTES(JSON_FRAME));
    assert_message(test, "- text=avro", BYTES(SINGLE_OBJECT AVRO), .value_headers.confluent = BYTES(FRAME));
    harness_free(test);
}

static void with_a_registry(void **state) {
    (void)state;
    harness *test = harness_new(sentence_schema, NULL);
    assert_outcome(test, FRAME AVRO, "- text=avro");
    assert_outcome(test, JSON_FRAME JSON, "- text=json");
    assert_outcome(test, JSON, "- text=json");
    assert_outcome(test, SINGLE_OBJECT AVRO, "- text=avro");
    assert_outcome(test, WAITING_FRAME AVRO, "waiting");
    assert_outcome(test, "\0\0\0\0\7" AVRO, "- unknown_schema: *");
    assert_message(test, "- text=avro", BYTES(AVRO), .value_headers.confluent = BYTES(FRAME));
    assert_message(test, "- text=avro", BYTES(AVRO), .value_headers.confluent = BYTES(GUID_OF("\1")));
    assert_message(test, "- text=json", BYTES(JSON), .value_headers.confluent = BYTES(GUID_OF("\2")));
    assert_message(test, "- unknown_schema: the header *", BYTES(AVRO), .value_headers.confluent = BYTES("1"));
    harness_free(test);

    test = harness_new("'string'", NULL);
    assert_outcome(test, FRAME "\10text", "- text=text");
    harness_free(test);
}

static void with_a_schema_file(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS(OWN_SCHEMA));
    assert_outcome(test, AVRO, "- text=avro");
    assert_outcome(test, SINGLE_OBJECT AVRO, "- text=avro");
    assert_outcome(test, FRAME AVRO, "- text=avro");
    assert_outcome(test, JSON, "- text=json");
    assert_outcome(test, "\2\2a\0\2\10av", "#a cut_short: *");
    assert_outcome(test, "\0\0\2\10av", "- cut_short: *");
    assert_outcome(test, "\6", "- invalid_avro: *");
    harness_free(test);

    test = harness_new("'string'", SETTINGS(OWN_SCHEMA));
    assert_outcome(test, AVRO, "- text=avro");
    assert_outcome(test, FRAME "\10text", "- text=text");
    harness_free(test);
}

static void a_named_format_is_the_only_one(void **state) {
    (void)state;
    harness *test = harness_new(sentence_schema, SETTINGS("input.format=json"));
    assert_outcome(test, WAITING_FRAME JSON, "- text=json");
    assert_outcome(test, SINGLE_OBJECT AVRO, "- invalid_json: *");
    assert_outcome(test, "IL-2 binds.", "- invalid_json: * at byte 0");
    harness_free(test);

    test = harness_new(sentence_schema, SETTINGS("input.format=avro"));
    assert_outcome(test, FRAME AVRO, "- text=avro");
    assert_outcome(test, JSON, "- invalid_avro: *input.format*");
    assert_outcome(test, JSON_FRAME JSON, "- invalid_avro: *JSON Schema*");
    harness_free(test);
}

static void every_prefix_is_cut_short(void **state) {
    (void)state;
    harness *test = harness_new(sentence_schema, NULL);
    const ht_string messages[] = {BYTES(FRAME AVRO), BYTES(SINGLE_OBJECT AVRO)};
    for (size_t i = 0; i < 2; i++) {
        for (size_t length = 2; length < messages[i].length; length++) {
            assert_message(test, "- cut_short: *", {messages[i].data, length});
        }
    }
    harness_free(test);
}

static void other_formats_are_refused_by_name(void **state) {
    (void)state;
    static const char *const settings[] = {"input.format=auto", "input.format=avro", "input.format=json", OWN_SCHEMA};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        harness *test = harness_new(NULL, SETTINGS(settings[i]));
        assert_outcome(test,
                       "\3\0"
                       "0123456789abcdef" AVRO,
                       "- unsupported_format: *AWS Glue*");
        assert_outcome(test,
                       "\3\5"
                       "0123456789abcdef"
                       "zlib",
                       "- unsupported_format: *AWS Glue*");
        assert_outcome(test, "\x0a\2s1\x12\4text\x18\7", "- unsupported_format: *Protobuf*");
        assert_outcome(test, FRAME "\0\x0a\2s1\x12\4text", "- unsupported_format: *Protobuf*");
        assert_outcome(test, "Obj\1\4", "- unsupported_format: *container file*");
        assert_outcome(test, "\x1f\x8b\x08", "- unsupported_format: *gzip*");
        assert_outcome(test, "\xff\xfe{\0}\0", "- unsupported_format: *UTF-16*");
        harness_free(test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_registry),        cmocka_unit_test(with_a_registry),
        cmocka_unit_test(with_a_schema_file),        cmocka_unit_test(a_named_format_is_the_only_one),
        cmocka_unit_test(every_prefix_is_cut_short), cmocka_unit_test(other_formats_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
