#include "engine/text/markup.h"
#include "engine/text/sentences.h"
#include "tests/unit/text/slices.h"

/* `expected` is the sentences that a reader sees, parted by '|'. */
static void reads(const char *markup, const char *expected) {
    ht_plain *plain = ht_plain_new(text_of(markup));
    char list[LIST_BYTES] = "";
    ht_range sentence;
    for (size_t cursor = 0; ht_next_sentence(ht_plain_text(plain), HT_NEWLINES_WRAP, &cursor, &sentence);) {
        list_slice(list, ht_plain_text(plain), sentence);
    }
    assert_string_equal(list, expected);
    ht_plain_free(plain);
}

static void blocks_part_and_inline_tags_join(void **state) {
    (void)state;
    reads("<H1>Title</H1><p>Ca<sup>2+</sup> and <i>IL</i>2<br/>next<li>one<li>two", "Title|Ca2+ and IL2|next|one|two");
    reads("<jats:title>Aim</jats:title><jats:p>NF-<jats:italic>κ</jats:italic>B</jats:p>", "Aim|NF-κB");
    reads("<AbstractText Label=\"AIM\">One</AbstractText><AbstractText>Two", "One|Two");
    reads("IL-2<xref ref-type=\"bibr\" rid=\"r3\">3</xref> acts", "IL-2 3 acts");
    reads("<p>T\n\n<b>cells</b></p><pre>one\n\ntwo</pre>", "T  cells|one|two");
    reads("A headline\n\n<i>Body</i>", "A headline|Body");
}

static void hidden_things_are_left_out(void **state) {
    (void)state;
    reads("a<script async defer>if (x<y) '</p>'</SCRIPT >b<style>p{}</style>c<!-- <p> -->d<script/>e", "abcde");
    reads("<?xml version=\"1.0\"?><!DOCTYPE html>a <img alt=\"x > y\" src='<'>b", "a b");
    reads("<![CDATA[<b>a</b> < b]]> c]]>", "a < b c]]>");
    reads("a<!-- never closed <p>b", "a");
    reads("a<script>never closed <p>b", "a");
    reads("<a href=\"never closed>a</a> b", "a b");
}

static void a_bare_sign_is_text(void **state) {
    (void)state;
    static const char *const TEXTS[] = {"p < 0.05 and q > 1",
                                        "p<0.05, n>3",
                                        "R&D at AT&T & co",
                                        "a <- b <= c <",
                                        "<ann@example.org>",
                                        "<https://a.b>",
                                        "x<y",
                                        "&#; &#x; &nosuch;",
                                        "CD4<CD8 in those aged >65"};
    for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
        reads(TEXTS[i], TEXTS[i]);
        assert_false(ht_looks_like_markup(text_of(TEXTS[i])));
    }
}

static void references_are_decoded_once(void **state) {
    (void)state;
    reads("AT&amp;T &kappa;&#954;&#x3BA; &lt;b&gt; &amp;lt; &copy 1 &#146; &fjlig;", "AT&T κκκ <b> &lt; © 1 ’ fj");
    reads("&#0;&#xd800;&#99999999999999999999;", "\ufffd\ufffd\ufffd");
}

static void assert_source(const char *markup, const char *seen, const char *expected) {
    ht_plain *plain = ht_plain_new(text_of(markup));
    ht_string text = ht_plain_text(plain);
    const char *found = memmem(text.data, text.length, seen, strlen(seen));
    assert_non_null(found);
    ht_range range = {(uint32_t)(found - text.data), (uint32_t)(found - text.data + strlen(seen))};
    char slice[LIST_BYTES] = "";
    list_slice(slice, text_of(markup), ht_plain_source(plain, range));
    assert_string_equal(slice, expected);
    ht_plain_free(plain);
}

static void ranges_map_to_the_markup(void **state) {
    (void)state;
    assert_source("<p>é <i>IL2</i> gene</p>", "IL2", "IL2");
    assert_source("<p>é <i>IL2</i> gene</p>", "IL2 gene", "IL2</i> gene");
    assert_source("&lt;&alpha;-TNF-&#945;&gt;", "α-TNF-α", "&alpha;-TNF-&#945;");
}

static void markup_is_recognised(void **state) {
    (void)state;
    static const char *const PAGES[] = {"<p>a", "<i>a</i>", "AT&amp;T", "a <a href=\"b\">", "a<br/>", "<!-- a -->"};
    for (size_t i = 0; i < sizeof PAGES / sizeof *PAGES; i++) {
        assert_true(ht_looks_like_markup(text_of(PAGES[i])));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_part_and_inline_tags_join),
        cmocka_unit_test(hidden_things_are_left_out),
        cmocka_unit_test(a_bare_sign_is_text),
        cmocka_unit_test(references_are_decoded_once),
        cmocka_unit_test(ranges_map_to_the_markup),
        cmocka_unit_test(markup_is_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
