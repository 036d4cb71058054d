/* The JSON reader's refusals and limits. fuzz_json.c compares it with jansson. */
#include "tests/unit/records/harness.h"

static void what_people_write_is_read(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_outcome(test, "\xEF\xBB\xBF \r\n{\r\n  \"text\" :\t\"a\"\r\n}\r\n", "- text=a");
    assert_outcome(test, "{\"text\":\"a\\u0000b \\ud83e\\uDDEC \\u00e9é\\\\\"}", "- text=a@b 🧬 éé\\");
    assert_outcome(test, "{\"a\":NaN,\"b\":[Infinity,-Infinity,1e999],\"\\u0000\":0,\"text\":\"a\"}", "- text=a");
    harness_free(test);
}

static void faults_name_their_byte(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_outcome(test, "{\"id\":\"a\",text:1}", "#a invalid_json: not valid JSON: expected a name * at byte 10");
    assert_outcome(test, "{\"text\":\"a\",}", "- invalid_json: * at byte 12");
    assert_outcome(test, "{\"text\":\"a\"}{}", "- invalid_json: *the end of the record at byte 12");
    assert_outcome(test, "{\"text\":\"a\nb\"}", "- invalid_json: *control character at byte 10");
    assert_outcome(test, "{\"text\":\"\\x\"}", "- invalid_json: * at byte 10");
    assert_outcome(test, "{\"text\":nope}", "- invalid_json: * at byte 8");
    assert_outcome(test, "{\"n\":01}", "- invalid_json: * at byte 6");
    harness_free(test);
}

static void text_that_is_not_unicode_names_its_byte_and_its_record(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_outcome(test, "{\"text\":\"caf\xe9\",\"id\":\"a\"}", "#a invalid_utf8: invalid UTF-8 at byte 12");
    assert_outcome(test, "{\"text\":\"\\n0123456789\xed\xa0\x80\"}", "- invalid_utf8: * at byte 21");
    assert_outcome(test, "{\"text\":\"\xc0\xaf\"}", "- invalid_utf8: * at byte 9");
    assert_outcome(test, "{\"text\":\"a\\ud83e b\",\"id\":\"a\"}", "#a invalid_utf8: *lone surrogate* at byte 10");
    assert_outcome(test, "{\"text\":\"\\uddec\"}", "- invalid_utf8: * at byte 9");
    assert_outcome(test, "{\"text\":\"\\ud83e\\u0041\"}", "- invalid_utf8: * at byte 9");
    assert_outcome(test, "{\"id\":\"\xff\",\"text\":\"a\"}", "- invalid_utf8: * at byte 7");
    harness_free(test);
}

static void a_lone_surrogate_matters_only_where_it_is_read(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("output.copy=by", "output.merge=true"));
    assert_outcome(test, "{\"text\":\"a\",\"cut\\udc00\":\"b\\ud83d\\u0041\"}", "- text=a");
    assert_true(strings_equal(test->input.passthrough->members, BYTES("\"text\":\"a\",\"cut\uFFFD\":\"b\uFFFDA\"")));
    assert_outcome(test, "{\"text\":\"a\",\"by\":[\"\\ud83d\"]}", "- invalid_utf8: by has * at byte 19");
    assert_outcome(test, "{\"id\":\"\\ud83d\",\"text\":\"a\"}", "- invalid_utf8: the id has * at byte 7");
    assert_outcome(test, "{\"tokens\":[\"\\ud83d\"],\"text\":\"a\"}", "- invalid_utf8: tokens has * at byte 12");
    harness_free(test);
}

static void every_prefix_is_cut_short(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    const ht_string whole = BYTES("{\"n\": [-1.5e+3, true, null, {}], \"text\": \"é \\n \\ud83e\\uddec\"}");
    for (size_t length = 1; length < whole.length; length++) {
        assert_message(test, "- cut_short: *", {whole.data, length});
    }
    harness_free(test);
}

static void assert_nested(harness *test, size_t depth, const char *wanted) {
    buffer json = {0};
    buffer_print(&json, "{\"text\":\"a\",\"deep\":");
    buffer_repeat(&json, "[", depth - 1);
    buffer_repeat(&json, "]", depth - 1);
    buffer_put(&json, '}');
    assert_message(test, wanted, {json.data, json.length});
    buffer_free(&json);
}

static void assert_sized(harness *test, size_t size, const char *wanted) {
    buffer json = {0};
    buffer_print(&json, "{\"text\":\"a\"}");
    buffer_repeat(&json, " ", size - json.length);
    assert_message(test, wanted, {json.data, json.length});
    buffer_free(&json);
}

static void limits_are_exact_and_settable(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_nested(test, 64, "- text=a");
    assert_nested(test, 65, "- too_deep: *64*input.max_depth*");
    assert_nested(test, 1000000, "- too_deep: *");
    assert_sized(test, 4 << 20, "- text=a");
    assert_sized(test, (4 << 20) + 1, "- too_large: *4194304 bytes that input.max_bytes allows");
    harness_free(test);

    test = harness_new(NULL, SETTINGS("input.max_depth=1000", "input.max_bytes=3000", "output.merge=true"));
    assert_nested(test, 1000, "- text=a");
    assert_nested(test, 1001, "- too_deep: *");
    assert_sized(test, 3001, "- too_large: *");
    harness_free(test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_people_write_is_read),
        cmocka_unit_test(faults_name_their_byte),
        cmocka_unit_test(text_that_is_not_unicode_names_its_byte_and_its_record),
        cmocka_unit_test(a_lone_surrogate_matters_only_where_it_is_read),
        cmocka_unit_test(every_prefix_is_cut_short),
        cmocka_unit_test(limits_are_exact_and_settable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
