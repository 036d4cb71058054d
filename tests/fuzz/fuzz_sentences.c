/* Sentences hold all of a text but the white space between them, and hard wrapping moves no end
 * unless it makes a line look like the item of a list. */
#include "engine/text/sentences.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static const char *const FRAGMENTS[] = {".",        ". ",    ". ",   " ",    " ",     "? ", "!",    "...",   "(",
                                        ")",        "[",     "]",    "\"",   "”",     "\n", "\n\n", "\r\n",  "The ",
                                        "cells",    "E",     "U.S.", "e.g",  "Dr",    "No", "3",    "12,13", "vitamin ",
                                        "am ",      "Inc",   "p53",  "-",    ",",     "é",  "。",   "z. B.", "Smith",
                                        "RESULTS:", "Yahoo", "min",  "\n- ", "\n2. ", ":",  "Utd",  "p",     NULL};

enum { MARKER_BYTES = 14 };

static bool is_blank(ht_string text, size_t start, size_t end) {
    ht_range rest = ht_utf8_trim(text, (ht_range){(uint32_t)start, (uint32_t)end});
    return rest.start == rest.end;
}

static void assert_partition(ht_string text, ht_newlines newlines) {
    size_t last_end = 0;
    ht_range sentence;
    for (size_t cursor = 0; ht_next_sentence(text, newlines, &cursor, &sentence); last_end = sentence.end) {
        assert_whole_characters(text, sentence);
        assert_true(sentence.start >= last_end && is_blank(text, last_end, sentence.start));
        ht_range trimmed = ht_utf8_trim(text, sentence);
        assert_memory_equal(&trimmed, &sentence, sizeof sentence);
        size_t line_feeds = newlines == HT_NEWLINES_BREAK ? 1 : 2;
        assert_null(memmem(text.data + sentence.start, sentence.end - sentence.start, "\n\n", line_feeds));
    }
    assert_true(is_blank(text, last_end, text.length));
}

static bool is_visible(char byte) {
    return byte > ' ' && byte < 0x7f;
}

/* Also what is close to a list's marker: a dash, star or plus sign, or a dot or bracket within a few bytes. */
static bool may_start_item(ht_string text, size_t offset) {
    size_t end = offset;
    while (end < text.length && (text.data[end] == ' ' || text.data[end] == '\t')) {
        end++;
    }
    if (end < text.length && (!is_visible(text.data[end]) || strchr("-*+", text.data[end]))) {
        return true;
    }
    size_t near = text.length - end < MARKER_BYTES ? text.length - end : MARKER_BYTES;
    return memchr(text.data + end, '.', near) || memchr(text.data + end, ')', near);
}

static void assert_wrapping_changes_nothing(ht_string text) {
    char *copy = malloc(text.length + 1);
    assert_non_null(copy);
    bool in_item = false; /* The length of an item's line matters. */
    for (size_t i = 0; i < text.length; i++) {
        if (i == 0 || text.data[i - 1] == '\n' || text.data[i - 1] == '\r') {
            in_item = may_start_item(text, i);
        }
        bool lone_space = i > 0 && i + 1 < text.length && text.data[i] == ' ' && is_visible(text.data[i - 1]) &&
                          is_visible(text.data[i + 1]);
        copy[i] = (char)(lone_space && !in_item && !may_start_item(text, i + 1) ? '\n' : text.data[i]);
    }
    ht_range sentence;
    for (size_t cursor = 0, wrapped = 0; ht_next_sentence(text, HT_NEWLINES_WRAP, &cursor, &sentence);) {
        assert_true(ht_next_sentence((ht_string){copy, text.length}, HT_NEWLINES_WRAP, &wrapped, &sentence));
        assert_int_equal(wrapped, cursor);
    }
    free(copy);
}

static void one_round(uint64_t *seed) {
    ht_string text = fuzz_text(seed, FRAGMENTS);
    assert_partition(text, HT_NEWLINES_WRAP);
    assert_partition(text, HT_NEWLINES_BREAK);
    assert_wrapping_changes_nothing(text);
    free((char *)text.data);
}

int main(void) {
    return fuzz_main(one_round, 20000);
}
