#include "engine/text/plain.h"
#include "engine/text/sentences.h"
#include "tests/unit/text/slices.h"

static const ht_plain_options HTML = {.markup = HT_MARKUP_HTML, .joins_lines = true};

/* `expected` is the sentences that a reader sees, parted by '|'. */
static void reads_with(ht_plain_options options, const char *markup, const char *expected) {
    ht_plain *plain = ht_plain_new(text_of(markup), options);
    char list[LIST_BYTES] = "";
    ht_range sentence;
    for (size_t cursor = 0; ht_next_sentence(ht_plain_text(plain), HT_NEWLINES_WRAP, &cursor, &sentence);) {
        list_slice(list, ht_plain_text(plain), sentence);
    }
    assert_string_equal(list, expected);
    ht_plain_free(plain);
}

static void reads(const char *markup, const char *expected) {
    reads_with(HTML, markup, expected);
}

static void blocks_part_and_inline_tags_join(void **state) {
    (void)state;
    reads("<H1>Title</H1><p>Ca<sup>2+</sup> and <i>IL</i>2<br/>next<li>one<li>two", "Title|Ca2+ and IL2|next|one|two");
    reads("<jats:title>Aim</jats:title><jats:p>NF-<jats:italic>κ</jats:italic>B</jats:p>", "Aim|NF-κB");
    reads("<AbstractText Label=\"AIM\">One</AbstractText><AbstractText>Two", "One|Two");
    reads("IL-2<xref ref-type=\"bibr\" rid=\"r3\">3</xref> acts", "IL-2 acts");
    reads("<p>T\n\n<b>cells</b></p><pre>one\n\ntwo</pre>", "T  cells|one|two");
    reads("A headline\n\n<i>Body</i>", "A headline|Body");
}

static void hidden_things_are_left_out(void **state) {
    (void)state;
    reads("a<script async defer>if (x<y) '</p>'</SCRIPT >b<style>p{}</style>c<!-- <p> -->d<script/>e", "abcde");
    reads("<?xml version=\"1.0\"?><!DOCTYPE html>a <img alt=\"x > y\" src='<'>b", "a b");
    reads("<![CDATA[<b>a</b> < b]]> c]]>", "a < b c]]>");
    reads("<p><![CDATA[<!-- a]]></p><p><![CDATA[b <style> c]]></p><p>d<![CDATA[<!-- e --><style>f</style>]]></p>",
          "<!-- a|b <style> c|d");
    reads("NF-&kgr;B, &OHgr; and HLA-A<sup>*</sup>02", "NF-κB, Ω and HLA-A*02");
    reads("a<!-- never closed <p>b", "a");
    reads("a<script>never closed <p>b", "a");
    reads("<a href=\"never closed>a</a> b", "a b");
}

static void citations_are_no_text(void **state) {
    (void)state;
    reads("insulin<xref rid='t1' ref-type='table-fn'>c</xref> fell", "insulin fell");
    reads("p53<xref ref-type=bibr>1</xref>&#x2013;<xref ref-type=bibr>4</xref>, Rb", "p53, Rb");
    reads("Rb[<xref ref-type='bibr'>1</xref>, <xref ref-type='bibr'>Roe 2001</xref>] acts", "Rb acts");
    reads("Rb (see <xref ref-type='fig'>Figure 2</xref>) acts", "Rb (see Figure 2) acts");
    reads("Rb<ref type='bibr'>7</ref> and Myc<ce:cross-ref refid='b2'><ce:sup>2</ce:sup></ce:cross-ref>.",
          "Rb and Myc.");
    reads("Lyon<sup class='reference'><a href='#n'>&#91;note 2&#93;</a></sup> and Nice<a href='#f'>3</a>",
          "Lyon and Nice");
    reads(
        "statins<sup>4,7&ndash;9</sup>, IL-6<sup>2</sup>, TNF-α<sup>5</sup>, vitamin D<sup>11</sup>, the UK<sup>1</sup>",
        "statins, IL-6, TNF-α, vitamin D, the UK");
    reads("warfarin<sup>a</sup> and digoxin<sup>*</sup> act.<sup>12</sup>They<sup>3</sup><sup>,</sup><sup>4</sup>do",
          "warfarin and digoxin act.|They do");
    reads("see <a href='#s2'>2</a> and Apollo <a href='/11'>11</a>", "see 2 and Apollo 11");
}

static void other_superscripts_stay(void **state) {
    (void)state;
    reads(
        "Mg<sup>2+</sup> Zn<sup>2</sup><sup>+</sup> CD8<sup>+</sup> Rag<sup>-/-</sup> p27<sup>Kip1</sup> H-2<sup>d</sup>",
        "Mg2+ Zn2+ CD8+ Rag-/- p27Kip1 H-2d");
    reads("[<sup>3</sup>H] <sup>18</sup>FDG I<sup>125</sup> N<sup>6</sup>-methyl m<sup>6</sup>A Tyr<sup>705</sup>",
          "[3H] 18FDG I125 N6-methyl m6A Tyr705");
    reads(
        "10<sup>6</sup> 5 mg/m<sup>2</sup> 9cm<sup>3</sup> min<sup>-1</sup> 2<sup>nd</sup> SO4<sup>2</sup><sup>-</sup>",
        "106 5 mg/m2 9cm3 min-1 2nd SO42-");
}

static void unknown_elements_part_words(void **state) {
    (void)state;
    reads("<Drug><Id>7</Id><Name>Digoxin</Name>\n <Form>tablet</Form></Drug>", "7|Digoxin|tablet");
    reads("<org>Acme</org>'s chief met<who>Ida</who> <who>Voss</who>.", "Acme's chief met Ida Voss.");
    reads("Lyon<img src=a.png>Nice and Mar<wbr>seille", "Lyon Nice and Marseille");
}

static void links_and_spans_side_by_side_are_apart(void **state) {
    (void)state;
    reads("<a href=a><b>Fiat</b></a><a href=b><b>eBay</b></a><span>U.S.</span><span>Peru</span>",
          "Fiat|eBay|U.S.|Peru");
    reads("<span>statin</span><span>digoxin</span>", "statin|digoxin");
    reads("<span>N</span><span>ATO</span> <span>Mar</span><span>seille</span> <span>IL</span><span>-2</span> "
          "<span>BRCA</span><span>1</span> <i>Eco</i><b>RI</b> <a>Ida</a> <a>Voss</a>",
          "NATO Marseille IL-2 BRCA1 EcoRI Ida Voss");
}

static void indentation_in_mathml_is_no_text(void **state) {
    (void)state;
    reads("IFN-<inline-formula>\n <m:math>\n <m:msub>\n <m:mi> γ </m:mi>\n <m:mn>1</m:mn></m:msub>\n </m:math>\n"
          "</inline-formula> rose <math><mtext>a b</mtext><mspace/><mi>c</mi></math>",
          "IFN-γ1 rose a b c");
    reads("<p><math><mi>a</mi><p><b>b</b> <b>c</b>", "a|b c");
}

static void what_a_browser_hides_is_left_out(void **state) {
    (void)state;
    reads("a <div hidden data-ad><div>x</div>y<br></div>b <i style='color:red; DISPLAY : none !important'>x</i>c",
          "a b c");
    reads("<ul><li hidden>x<ul><li>y</ul><li>a</ul><p style=\"visibility:hidden\">x<p>b", "a|b");
    reads("<div><span hidden>x</div>a <input hidden>b <i title='hidden' aria-hidden=true>c</i>", "a b c");
    reads("<body style='display:none'><i style='display:none;display:inline'>a</i>", "a");
    reads("a<!-- x --!> b<!--> c", "a b c");
    reads("a<svg><title>x</title><path d=1><p>b", "a|b");
    reads("<a><svg><svg></svg><foreignObject><p>x</p></foreignObject></a>a", "a");
}

static void skipped_elements_are_left_out(void **state) {
    (void)state;
    ht_plain_options options = HTML;
    options.skip = (const char *const[]){"ref-list", "NAV", "sec", "sub", "img"};
    options.skip_count = 5;
    reads_with(options,
               "a<j:ref-list><ref>x</ref></j:ref-list>b<nav>x</nav>c<sec><sec>x</sec>y</sec>d<sub>x</sub>e<img>f",
               "a|b|c|d e f");
}

static void escaped_html_is_read_twice(void **state) {
    (void)state;
    ht_plain_options options = {.markup = HT_MARKUP_ESCAPED_HTML};
    const char *escaped = "<d t='&apos;>'>&lt;p&gt;Tate &amp;amp; Lyle&lt;/p&gt;&lt;i&gt;IL&lt;/i&gt;-2, p &lt; 1</d>";
    reads_with(options, escaped, "Tate & Lyle|IL-2, p < 1");
    reads_with(options, "<![CDATA[<p>R&amp;D &lt;b&gt;</p>]]>", "R&D <b>");
    reads_with(options, "<div xmlns='x'><p>Write &lt;script&gt; or &lt;/b&gt; here.</p><p>Next</p></div>",
               "Write <script> or </b> here.|Next");
    reads_with(options, "<j:p>&lt;i&gt;IL&lt;/i&gt;-4</j:p>", "IL-4");
    reads_with(options, "The &lt;style&gt; tag&lt;br&gt;Next", "The <style> tag|Next");
    reads_with(options, "a&lt;script&gt;b&lt;/script&gt;", "a");
    assert_true(ht_looks_like_escaped_markup(text_of(escaped)));
    assert_true(ht_looks_like_escaped_markup(text_of("Tate &amp;amp; Lyle")));
    assert_false(ht_looks_like_escaped_markup(text_of("<p>R&amp;D; p &lt; 1, a &lt;b and c&gt; d</p>")));
}

static void a_word_is_joined_over_a_line_break(void **state) {
    (void)state;
    reads("<p>metho-\r\n  trexate and\nIL-\n6</p>", "methotrexate and IL-6");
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
    ht_plain *plain = ht_plain_new(text_of(markup), HTML);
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
        cmocka_unit_test(citations_are_no_text),
        cmocka_unit_test(other_superscripts_stay),
        cmocka_unit_test(unknown_elements_part_words),
        cmocka_unit_test(links_and_spans_side_by_side_are_apart),
        cmocka_unit_test(indentation_in_mathml_is_no_text),
        cmocka_unit_test(what_a_browser_hides_is_left_out),
        cmocka_unit_test(skipped_elements_are_left_out),
        cmocka_unit_test(escaped_html_is_read_twice),
        cmocka_unit_test(a_word_is_joined_over_a_line_break),
        cmocka_unit_test(a_bare_sign_is_text),
        cmocka_unit_test(references_are_decoded_once),
        cmocka_unit_test(ranges_map_to_the_markup),
        cmocka_unit_test(markup_is_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
