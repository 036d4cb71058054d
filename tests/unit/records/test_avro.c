/* Avro that no ordinary writer makes. tests/records compares the rest with fastavro. */
#include "worker/formats/avro/schema.h"

#include "tests/unit/records/avro_bytes.h"
#include "tests/unit/records/harness.h"

/* A record of `x`, which is copied, and then `text`. */
#define WITH(type) \
    "{'type':'record','name':'R','fields':[{'name':'x','type':" type "},{'name':'text','type':'string'}]}"
#define TEXT "\2t"

static void check_value(const char *schema, ht_string message, const char *wanted, int line) {
    harness *test = harness_new(schema, SETTINGS("output.copy=x"));
    check_outcome(test, (record_message){.value = message}, wanted, __FILE__, line);
    harness_free(test);
}

#define assert_value(type, bytes, wanted) check_value(WITH(type), BYTES(FRAME bytes TEXT), wanted, __LINE__)

static void values_are_read(void **state) {
    (void)state;
    assert_value("{'type':'array','items':'int'}", "\3\4\2\4\2\6\0", "- text=t +x=[1,2,3]");
    assert_value("{'type':'map','values':'null'}", "\1\4\2k\0", "- text=t +x={\"k\":null}");
    assert_value("'long'", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\1", "- text=t +x=-9223372036854775808");
    assert_value("'float'", "\xcd\xcc\xcc\x3d", "- text=t +x=0.1");
    assert_value("'double'", "\0\0\0\0\0\0\0\x40", "- text=t +x=2.0");
    assert_value("/* 'a\n/ */ {'type':'enum', // b\n'name':'E','symbols':['\\'//']}/**/", "\0", "- text=t +x=\"//");
    assert_value("{'type':'fixed','name':'U','size':16,'logicalType':'uuid'}", "0123456789:;<=>?",
                 "- text=t +x=30313233-3435-3637-3839-3a3b3c3d3e3f");
    assert_value("'bytes'", "\4\xff\1", "- text=t +x=ff01");
    assert_value("{'type':{'type':'string','avro.java.string':'String'}}", "\2a", "- text=t +x=a");
    assert_value("{'type':'bytes','logicalType':'decimal','scale':3}", "\2\xfb", "- text=t +x=-0.005");
    assert_value("{'type':'fixed','name':'D','size':2,'logicalType':'decimal'}", "\1\0", "- text=t +x=256");
}

static void faults_name_their_byte(void **state) {
    (void)state;
    assert_value("['null','int']", "\4", "- invalid_avro: *union* at byte 5");
    assert_value("['null','int']", "\1", "- invalid_avro: *union* at byte 5");
    assert_value("[]", "\0", "- invalid_avro: *union*");
    assert_value("{'type':'enum','name':'E','symbols':['A']}", "\2", "- invalid_avro: *enum* at byte 5");
    assert_value("'boolean'", "\2", "- invalid_avro: *boolean* at byte 5");
    assert_value("'int'", "\x80\x80\x80\x80\x10", "- invalid_avro: *32 bits*");
    assert_value("'long'", "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\1", "- invalid_avro: *64 bits*");
    assert_value("'string'", "\1", "- invalid_avro: *negative length*");
    assert_value("'null'", TEXT, "- invalid_avro: *left over at byte 7");
    check_value(WITH("'null'"), BYTES(FRAME "\6ab\xff"), "- invalid_utf8: invalid UTF-8 at byte 8, in text", __LINE__);
}

static void a_few_bytes_cannot_ask_for_much(void **state) {
    (void)state;
#define HUGE_COUNT "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\1"
    assert_value("'string'", HUGE_COUNT, "- cut_short: *");
    assert_value("{'type':'fixed','name':'F','size':9223372036854775807}", "", "- cut_short: *");
    assert_value("{'type':'array','items':'long'}", HUGE_COUNT, "- cut_short: *");
    assert_value("{'type':'array','items':'null'}", HUGE_COUNT, "- too_large: *input.max_bytes*");
    assert_value("{'type':'array','items':'null'}", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\1\0", "- too_large: *");
    assert_value("'R'", "", "- too_deep: *input.max_depth*");
}

/* Each level holds the one below twice, so no bytes at all stand for 2^40 values. */
static void a_schema_cannot_ask_for_much(void **state) {
    (void)state;
    buffer schema = {0};
    for (int level = 40; level; level--) {
        buffer_printf(&schema, "{'type':'record','name':'L%d','fields':[{'name':'a','type':", level);
    }
    buffer_print(&schema, "{'type':'record','name':'L0','fields':[]}");
    for (int level = 0; level < 40; level++) {
        buffer_printf(&schema, "},{'name':'b','type':'L%d'}]}", level);
    }
    check_value(buffer_text(&schema), BYTES(FRAME), "- too_large: *", __LINE__);

    buffer_clear(&schema);
    buffer_print(&schema, "{'type':'record','name':'R','fields':[{'name':'x','type':{'type':'array','items':"
                          "{'type':'record','name':'Item','fields':[{'type':'null','name':'");
    buffer_repeat(&schema, "long", 10000);
    buffer_print(&schema, "'}]}}},{'name':'text','type':'string'}]}");
    check_value(buffer_text(&schema), BYTES(FRAME "\xfe\x7f\0" TEXT), "- too_large: *output.copy*", __LINE__);

    buffer_clear(&schema);
    buffer_print(&schema, "{'type':'array','items':{'type':'enum','name':'E','symbols':['");
    buffer_repeat(&schema, "long", 1 << 19);
    buffer_print(&schema, "']}}");
    check_value(buffer_text(&schema), BYTES(FRAME "\6\0\0\0\0"), "- too_large: *symbols*", __LINE__);
    buffer_free(&schema);
}

static void the_depth_limit_is_exact(void **state) {
    (void)state;
    harness *test = harness_new(WITH("['null','R']"), NULL);
    for (size_t depth = 64; depth <= 65; depth++) {
        buffer bytes = {0};
        buffer_append(&bytes, FRAME, CONFLUENT_FRAME_BYTES);
        buffer_repeat(&bytes, "\2", depth - 1);
        buffer_put(&bytes, 0);
        buffer_repeat(&bytes, TEXT, depth);
        assert_message(test, depth == 64 ? "- text=t" : "- too_deep: *", {bytes.data, bytes.length});
        buffer_free(&bytes);
    }
    harness_free(test);
}

static void wrong_schemas_say_why(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'type':", "not JSON"},
        {"/*\n*/ 'int' /* never closed", "line 2 is not JSON"},
        {"{'name':'R'}", "type is missing"},
        {WITH("'a.Other'"), "nothing defines the type \"a.Other\""},
        {"{'type':'record','fields':[]}", "no name"},
        {"{'type':'record','name':'R'}", "no fields"},
        {"{'type':'enum','name':'E','symbols':[1]}", "no name"},
        {"{'type':'fixed','name':'F','size':-1}", "no size"},
        {"['null',{'type':['int']}]", "union holds a union"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        buffer text = {0};
        append_json(&text, cases[i][0]);
        failure error;
        assert_null(avro_tree_parse((ht_string){text.data, text.length}, &error));
        assert_non_null(strstr(error.message, cases[i][1]));
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_read),
        cmocka_unit_test(faults_name_their_byte),
        cmocka_unit_test(a_few_bytes_cannot_ask_for_much),
        cmocka_unit_test(a_schema_cannot_ask_for_much),
        cmocka_unit_test(the_depth_limit_is_exact),
        cmocka_unit_test(wrong_schemas_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
