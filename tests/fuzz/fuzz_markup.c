/* Any field gives valid text that maps back in order, in every mode, and escaped text comes back as it was. */
#include "engine/text/names.h"
#include "engine/text/plain.h"
#include "engine/text/symbols.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const char *const FRAGMENTS[] = {
    "<", ">", "</", "/>", "<p>", "</p>", "<i>", "<pre>", "<a href=", "\"", "'", "=", "<!--", "-->", "--!>", "<![CDATA[",
    "]]>", "<?xml", "<!D", "<script>", "</script", "<svg/>", "<svg>", "<mml:", "<math>", "<mi>", "</math>", "<li>",
    "<xref ref-type=bibr>", "</xref>", "<sup>", "</sup>", "<sup>1</sup>", "<a>", "</a>", "<span>", "</span>", "<x>",
    "</x>", "<nav>", "</nav>", "<b hidden>", "</b>", "<b style='display:", "(", "[", ")", ",", "&", "&amp", "&lt;",
    "&gt;", ";", "&#", "&#x", "&notit;", "&fjlig;", "&nGt;", "55296", "d800", "9", "a", "IL-2", "Lyon", " ", "\n", "é",
    "-", "-\n", "\u00ad", "²", "®", "\f", "\xc2\x92", " -LRB- ", "www.", "://", ".com/", NULL};
/* clang-format on */

static void assert_maps_back(ht_string field, ht_plain_options options) {
    ht_plain *plain = ht_plain_new(field, options);
    assert_non_null(plain);
    ht_string text = ht_plain_text(plain);
    assert_int_equal(ht_utf8_check(text), text.length);
    ht_range last = {0};
    for (size_t start = 0, end = 0; start < text.length; start = end) {
        uint32_t code = ht_utf8_next(text.data, &end);
        ht_range source = ht_plain_source(plain, (ht_range){(uint32_t)start, (uint32_t)end});
        assert_whole_characters(field, source);
        bool repeats = source.start == last.start && source.end == last.end;
        assert_true(source.start >= last.end || repeats);
        assert_true(repeats || ht_plain_offset(plain, source.start) == start);
        size_t offset = source.start;
        uint32_t sent = ht_utf8_next(field.data, &offset);
        bool rewritten = sent < 0x80 ? strchr("<&-`'", (int)sent) != NULL : sent < 0xa0;
        if (!rewritten && code != ' ' && code != '\n') {
            assert_int_equal(source.end - source.start, end - start);
            assert_memory_equal(field.data + source.start, text.data + start, end - start);
        }
        last = source;
    }
    ht_plain_free(plain);
}

/* Symbols gain nothing but spaces, and a trimmed name lies within its span. */
static void assert_words_stay_whole(ht_string text) {
    ht_rewrite spaced = {.source = text};
    ht_space_symbols(&spaced);
    assert_true(ht_rewrite_finish(&spaced));
    ht_string copy = ht_rewrite_text(&spaced);
    size_t kept = 0;
    for (uint32_t i = 0; i < copy.length; i++) {
        ht_range source = ht_rewrite_source(&spaced, (ht_range){i, i + 1});
        assert_int_equal(source.start, kept);
        assert_int_equal(copy.data[i], source.end > source.start ? text.data[kept++] : ' ');
    }
    assert_int_equal(kept, text.length);
    ht_rewrite_destroy(&spaced);

    ht_range name = ht_trim_name(text, (ht_range){0, (uint32_t)text.length});
    if (name.start != name.end) {
        assert_whole_characters(text, name);
    }
}

static ht_string escaped(uint64_t *seed, ht_string text, const char *filler) {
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
        fputs(random_between(seed, 0, 9) ? "" : filler, out);
    }
    assert_int_equal(fclose(out), 0);
    return markup;
}

static void assert_reads_as(ht_string field, ht_markup markup, ht_string expected) {
    ht_plain *plain = ht_plain_new(field, (ht_plain_options){.markup = markup});
    assert_non_null(plain);
    assert_int_equal(ht_plain_text(plain).length, expected.length);
    assert_memory_equal(ht_plain_text(plain).data, expected.data, expected.length);
    ht_plain_free(plain);
}

static void assert_escaping_is_undone(uint64_t *seed, ht_string text) {
    ht_plain *expected = ht_plain_new(text, (ht_plain_options){0});
    assert_non_null(expected);
    ht_string once = escaped(seed, text, "<b title='<p>'><!-- <p> --><i hidden>x</i>");
    ht_string twice = escaped(seed, once, "");
    assert_reads_as(once, HT_MARKUP_HTML, ht_plain_text(expected));
    assert_reads_as(twice, HT_MARKUP_ESCAPED_HTML, ht_plain_text(expected));
    ht_plain_free(expected);
    free((char *)once.data);
    free((char *)twice.data);
}

static void one_round(uint64_t *seed) {
    ht_string text = fuzz_text(seed, FRAGMENTS);
    (void)ht_looks_like_markup(text);
    (void)ht_looks_like_escaped_markup(text);
    ht_plain_options options = {.markup = (ht_markup)random_between(seed, HT_MARKUP_NONE, HT_MARKUP_ESCAPED_HTML),
                                .skip = (const char *const[]){"nav"},
                                .skip_count = 1,
                                .joins_lines = random_between(seed, 0, 1)};
    assert_maps_back(text, options);
    assert_words_stay_whole(text);
    assert_escaping_is_undone(seed, text);
    free((char *)text.data);
}

int main(void) {
    return fuzz_main(one_round, 10000);
}
