/* XML as a message: what paths find in it, and what is refused. */
#include "tests/unit/records/harness.h"

static void paths_give_content_as_it_was_sent(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.id=@n", "input.text=t,s.p,s.@label"));
    assert_outcome(test, "<a n='x&amp;y'><t>A <i>b</i> &amp; c</t></a>", "#x&y t=A <i>b</i> &amp; c");
    assert_int_equal(test->input.record.markup, HT_MARKUP_HTML);
    assert_outcome(test, "\xEF\xBB\xBF\n<?xml version='1.0'?><a><t><![CDATA[<b>]]></t></a>", "- t=<![CDATA[<b>]]>");
    assert_outcome(test, "<a><s label='L'><p>1</p><q/><p>2</p></s><s><p>3</p></s><t/></a>",
                   "- t= s[0].p[0]=1 s[0].p[1]=2 s[1].p=3 s[0].@label=L");
    assert_outcome(test, "<?xml version='1.0' encoding='windows-1252'?><a><t>caf\xe9 \x80</t></a>", "- t=café €");
    assert_outcome(test, "<?xml version='1.0' encoding='UTF-16'?><a><t>café</t></a>", "- t=café");
    assert_outcome(test, "<a x='1'><b><c>1</c><c>2</c></b></a>", "- missing_field: *input.record; its fields: @x, b.c");
    assert_outcome(test, "{\"t\":\"a\"}", "- t=a");
    assert_int_equal(test->input.record.markup, HT_MARKUP_NONE);
    harness_free(test);

    test = harness_new(NULL, SETTINGS("input.text=p[1],p[@k=b*],q,q.#text,j.text"));
    assert_outcome(test, "<a><p k='a'>1</p><p>2</p><p k='bc'>3</p><q>4</q><j>{\"text\":\"5 &amp; 6\"}</j></a>",
                   "- p[1]=2 p[2]=3 q=4 j.text=5 & 6");
    harness_free(test);
}

static void ids_conditions_and_copies_take_the_text(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.id=guid,link", "input.where=lang=en", "output.copy=by,t"));
    assert_outcome(test, "<a><guid/><link> <![CDATA[u?a&b]]>\n</link><lang> en </lang><text/></a>", "#u?a&b text=");
    assert_outcome(test, "<a><lang>de</lang><text/></a>", "skipped");
    assert_outcome(test, "<a><lang>en</lang><text/><t>A <i>&lt;</i></t><by><n>1</n><m k='v'>x</m><n>2</n></by></a>",
                   "- text= +by={\"m\":{\"@k\":\"v\",\"#text\":\"x\"},\"n\":[\"1\",\"2\"]} +t=A <");
    harness_free(test);
}

static void faults_name_their_byte_and_their_record(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.max_depth=3"));
    assert_outcome(test, "<a><id>7</id><text>x</a>", "#7 invalid_xml: not valid XML: mismatched tag at byte 22");
    assert_outcome(test, "  <a><text>R & D</text></a>", "- invalid_xml: * at byte 14");
    assert_outcome(test, "<a><text>&nbsp;</text></a>", "- invalid_xml: *undefined entity at byte 9");
    assert_outcome(test, "<a><text/></a><a/>", "- invalid_xml: * at byte 14");
    assert_outcome(test, "<a><text>caf\xe9 </text></a>", "- invalid_utf8: invalid UTF-8 at byte 12*");
    assert_outcome(test, "<?xml version='1.0' encoding='nope'?><a/>", "- unsupported_format: *nope*");
    assert_outcome(test, "<a><text><b/></text></a>", "- text=<b/>");
    assert_outcome(test, "<a><text><b><c/></b></text></a>", "- too_deep: *input.max_depth* at byte 12");
    const ht_string whole = BYTES("<a k='é'><!-- c --><text><![CDATA[x]]>&amp;</text></a>");
    for (size_t length = 1; length < whole.length; length++) {
        assert_message(test, "- cut_short: *", {whole.data, length});
    }
    harness_free(test);
}

static void entities_are_not_fetched_and_cannot_grow(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_outcome(test, "<!DOCTYPE a [<!ENTITY n '7'>]><a><id>&n;</id><text/></a>", "#7 text=");
    assert_outcome(test, "<!DOCTYPE a [<!ENTITY t '<text>x</text>'>]><a>&t;</a>", "- text=x");
    assert_outcome(test, "<!DOCTYPE a SYSTEM 'absent.dtd'><a><id>a&nbsp;b</id><text/></a>", "#a&nbsp;b text=");
    assert_outcome(test,
                   "<!DOCTYPE a [<!ENTITY e SYSTEM '" HEADTAIL_SOURCE_DIR "/tests/records/feeds/README.md'>]>"
                   "<a><id>[&e;]</id><text/></a>",
                   "#[] text=");

    static const char *const uses[] = {"<a><text>&e9;</text></a>", "<a k='&e9;'/>"};
    for (size_t use = 0; use < sizeof uses / sizeof *uses; use++) {
        buffer xml = {0};
        buffer_print(&xml, "<!DOCTYPE a [<!ENTITY e0 'text'>");
        for (int level = 1; level < 10; level++) {
            buffer_printf(&xml, "<!ENTITY e%d '", level);
            for (int i = 0; i < 10; i++) {
                buffer_printf(&xml, "&e%d;", level - 1);
            }
            buffer_print(&xml, "'>");
        }
        buffer_printf(&xml, "]>%s", uses[use]);
        assert_message(test, "- too_large: *entities expand*", string_in(&xml));
        buffer_free(&xml);
    }
    harness_free(test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_give_content_as_it_was_sent),
        cmocka_unit_test(ids_conditions_and_copies_take_the_text),
        cmocka_unit_test(faults_name_their_byte_and_their_record),
        cmocka_unit_test(entities_are_not_fetched_and_cannot_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
