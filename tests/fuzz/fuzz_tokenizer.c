/* Any text, with any vocabulary and options, gives words that are in order and miss nothing. */
#include "engine/text/characters.h"
#include "engine/tokenizers/tokenizer.h"
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const LINES[] = {"a\n", "##a\n", "b\n", "##b\n", "ab\n", "##ab\n", "kappa\n", "é\n",
                                    "##",  "#\n",   "-\n", "\r\n",  "\n",   "a",      "我\n",    NULL};
static const char *const FRAGMENTS[] = {"a", "b", "ab", "A", " ", " ", "-", "é", "κB", "μm", "##", "[SEP]", "1", NULL};

static ht_tokenizer *random_tokenizer(uint64_t *seed) {
    static const char SPECIAL[] = "\n[UNK]\n[CLS]\n[SEP]";
    ht_string lines = fuzz_text(seed, LINES);
    size_t length = lines.length + strlen(SPECIAL);
    char *file = realloc((char *)lines.data, length);
    assert_non_null(file);
    memcpy(file + lines.length, SPECIAL, sizeof SPECIAL - 1);
    uint64_t bits = random_next(seed);
    ht_tokenizer_options options = {bits & 1U, bits & 2U, bits & 4U, bits & 8U, bits & 16U, false, bits & 32U};
    ht_tokenizer *tokenizer = ht_tokenizer_new((ht_string){file, length}, options, NULL);
    assert_non_null(tokenizer);
    free(file);
    return tokenizer;
}

static void assert_nothing_to_read(ht_string text, size_t start, size_t end) {
    for (; start < end; start++) {
        assert_false(isgraph((unsigned char)text.data[start]));
    }
}

static void assert_sound(ht_string text, const ht_words *found, int32_t vocabulary_size) {
    ht_range last = {0};
    uint32_t pieces = 0;
    for (size_t i = 0; i < found->words.count; i++) {
        ht_word word = found->words.items[i];
        assert_whole_characters(text, word.bytes);
        assert_true(word.bytes.start >= last.start && word.bytes.end >= last.end);
        assert_nothing_to_read(text, last.end, word.bytes.start);
        size_t after = word.bytes.end;
        assert_true(after == text.length || !ht_character_is_mark(ht_utf8_next(text.data, &after)));
        assert_true(word.first_piece == pieces && word.piece_count > 0);
        pieces += word.piece_count;
        last = word.bytes;
    }
    assert_nothing_to_read(text, last.end, text.length);
    assert_int_equal(pieces, found->pieces.count);
    for (size_t i = 0; i < found->pieces.count; i++) {
        assert_in_range(found->pieces.items[i], 0, vocabulary_size - 1);
    }
}

/* So that a long sentence can be taken a part at a time. */
static void assert_same_in_parts(const ht_tokenizer *tokenizer, ht_string text, const ht_words *whole) {
    ht_words parts = {0};
    for (uint32_t start = 0, end = 0; end <= text.length; end++) {
        if (end == text.length || text.data[end] == ' ') {
            assert_true(ht_tokenize(tokenizer, text, (ht_range){start, end}, &parts));
            start = end;
        }
    }
    assert_int_equal(parts.words.count, whole->words.count);
    assert_int_equal(parts.pieces.count, whole->pieces.count);
    assert_memory_equal(parts.words.items, whole->words.items, parts.words.count * sizeof(ht_word));
    assert_memory_equal(parts.pieces.items, whole->pieces.items, parts.pieces.count * sizeof(int32_t));
    free(parts.words.items);
    free(parts.pieces.items);
}

static void one_round(uint64_t *seed) {
    ht_tokenizer *tokenizer = random_tokenizer(seed);
    ht_string text = fuzz_text(seed, FRAGMENTS);
    ht_words found = {0};
    assert_true(ht_tokenize(tokenizer, text, (ht_range){0, (uint32_t)text.length}, &found));
    assert_sound(text, &found, ht_tokenizer_vocabulary(tokenizer).size);
    assert_same_in_parts(tokenizer, text, &found);
    free(found.words.items);
    free(found.pieces.items);
    free((char *)text.data);
    ht_tokenizer_free(tokenizer);
}

int main(void) {
    return fuzz_main(one_round, 10000);
}
