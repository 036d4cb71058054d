/* Any markup gives valid text that maps back in order, and escaped text comes back as it was. */
#include "engine/text/markup.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const FRAGMENTS[] = {
    "<",      ">",     "</",          "/>",  "<p>",       "</p>", "<i>",   "<pre>", "<a href=", "\"",
    "'",      "=",     "<!--",        "-->", "<![CDATA[", "]]>",  "<?xml", "<!D",   "<script>", "</script",
    "<svg/>", "<mml:", "<xref bibr>", "&",   "&amp",      ";",    "&#",    "&#x",   "&notit;",  "&fjlig;",
    "&nGt;",  "55296", "d800",        "9",   "a",         "IL-2", " ",     "\n",    "é",        NULL};

static void assert_maps_back(ht_string markup) {
    ht_plain *plain = ht_plain_new(markup);
    assert_non_null(plain);
    ht_string text = ht_plain_text(plain);
    assert_int_equal(ht_utf8_check(text), text.length);
    ht_range last = {0};
    for (size_t start = 0, end = 0; start < text.length; start = end) {
        ht_utf8_next(text.data, &end);
        ht_range source = ht_plain_source(plain, (ht_range){(uint32_t)start, (uint32_t)end});
        assert_whole_characters(markup, source);
        assert_true(source.start >= last.end || (source.start == last.start && source.end == last.end));
        char first = markup.data[source.start];
        if (first != '<' && first != '&' && first != '\n' && first != '\r') {
            assert_int_equal(source.end - source.start, end - start);
            assert_memory_equal(markup.data + source.start, text.data + start, end - start);
        }
        last = source;
    }
    ht_plain_free(plain);
}

static void assert_escaping_is_undone(uint64_t *seed, ht_string text) {
    ht_string markup = {0};
    FILE *out = open_memstream((char **)&markup.data, &markup.length);
    assert_non_null(out);
    for (size_t start = 0, end = 0; start < text.length; start = end) {
        uint32_t code = ht_utf8_next(text.data, &end);
        bool can_escape = code > 0 && (code < 0x80 || code >= 0xa0);
        if (code == '<' || code == '&' || (can_escape && random_between(seed, 0, 9) == 0)) {
            fprintf(out, random_between(seed, 0, 1) ? "&#%u;" : "&#x%x;", code);
        } else {
            fwrite(text.data + start, 1, end - start, out);
        }
        fputs(random_between(seed, 0, 9) ? "" : "<b title='<p>'><!-- <p> -->", out);
    }
    assert_int_equal(fclose(out), 0);
    ht_plain *plain = ht_plain_new(markup);
    assert_non_null(plain);
    assert_int_equal(ht_plain_text(plain).length, text.length);
    assert_memory_equal(ht_plain_text(plain).data, text.data, text.length);
    ht_plain_free(plain);
    free((char *)markup.data);
}

static void one_round(uint64_t *seed) {
    ht_string text = fuzz_text(seed, FRAGMENTS);
    (void)ht_looks_like_markup(text);
    assert_maps_back(text);
    assert_escaping_is_undone(seed, text);
    free((char *)text.data);
}

int main(void) {
    return fuzz_main(one_round, 10000);
}
