/* What is ours alone: offsets, respelling and the reading of vocab.txt. tests/text compares the rest with Hugging Face.
 */
#include "engine/tokenizers/tokenizer.h"
#include "tests/unit/text/slices.h"

#include <stdlib.h>

static const ht_tokenizer_options UNCASED = {.lower_case = true, .strip_accents = true, .split_cjk = true};
static const ht_tokenizer_options RESPELLING = {.split_cjk = true, .spell_greek = true, .plain_punctuation = true};

typedef struct {
    char slices[LIST_BYTES];
    char pieces[LIST_BYTES]; /* The words as the model reads them, with ? for [UNK]. */
} reading;

/* Each ASCII character is a piece whose id is its code, or 128 more within a word. */
static ht_tokenizer *ascii_tokenizer(ht_tokenizer_options options) {
    char file[2048] = "[UNK]\n[CLS]\n[SEP]\n";
    size_t length = strlen(file);
    for (int id = 3; id < 256; id++) {
        int code = id % 128 > ' ' ? id % 128 : 1;
        length += (size_t)snprintf(file + length, sizeof file - length, "%s%c\n", id < 128 ? "" : "##", code);
    }
    return ht_tokenizer_new((ht_string){file, length}, options, NULL);
}

static reading read_with(ht_tokenizer_options options, ht_string text) {
    ht_tokenizer *tokenizer = ascii_tokenizer(options);
    ht_words found = {0};
    assert_true(ht_tokenize(tokenizer, text, (ht_range){0, (uint32_t)text.length}, &found));
    reading result = {0};
    for (size_t i = 0; i < found.words.count; i++) {
        list_slice(result.slices, text, found.words.items[i].bytes);
    }
    for (size_t i = 0, length = 0; i < found.pieces.count; i++) {
        int32_t id = found.pieces.items[i];
        if (i > 0 && id < 128) {
            result.pieces[length++] = ' ';
        }
        result.pieces[length++] = (char)(id ? id % 128 : '?');
    }
    free(found.words.items);
    free(found.pieces.items);
    ht_tokenizer_free(tokenizer);
    return result;
}

static void assert_reading(ht_tokenizer_options options, const char *text, const char *slices, const char *pieces) {
    reading result = read_with(options, text_of(text));
    assert_string_equal(result.slices, slices);
    assert_string_equal(result.pieces, pieces);
}

static void words_are_slices_of_the_original(void **state) {
    (void)state;
    assert_reading(UNCASED, " \tIL-2\u00a0gene\r\n", "IL|-|2|gene", "il - 2 gene");
    assert_reading(UNCASED, "İİ café\u0301 e\u0323\u0301.", "İİ|café\u0301|e\u0323\u0301|.", "ii cafe e .");
    assert_reading(UNCASED, "\ufeffmono\u00adcyte\u200b x\fy", "mono\u00adcyte|x\fy", "monocyte xy");
    assert_reading(UNCASED, "T🧬 我们IL", "T🧬|我|们|IL", "? ? ? il");
    assert_reading(UNCASED, "#\ufe0f\u0301 a", "#\ufe0f\u0301|a", "# a");
    assert_reading(UNCASED, "[SEP]", "[|SEP|]", "[ sep ]");
    reading with_nul = read_with(UNCASED, TEXT("a\0b c"));
    assert_string_equal(with_nul.pieces, "ab c");
}

static void greek_is_spelt_out(void **state) {
    (void)state;
    assert_reading(RESPELLING, "NF-κB IκBα IL-1β", "NF|-|κB|IκBα|IL|-|1β", "NF - kappaB IkappaBalpha IL - 1beta");
    assert_reading(RESPELLING, "Δ32 ∆F 𝛼 ϵ", "Δ32|∆F|𝛼|ϵ", "Delta32 DeltaF alpha epsilon");
    assert_reading(RESPELLING, "5 µM Cμ μ", "5|µM|Cμ|μ", "5 microM Cmu mu");
}

static void look_alikes_are_read_as_meant(void **state) {
    (void)state;
    assert_reading(RESPELLING, "TGF-ß Gießen", "TGF|-|ß|Gießen", "TGF - beta ?");
    assert_reading(RESPELLING, "κΒ кB ĸB как", "κΒ|кB|ĸB|как", "kappaB kappaB kappaB ?");
}

static void typography_is_read_as_ascii(void **state) {
    (void)state;
    assert_reading(RESPELLING, "“IL‐2’s” 5′ IL−4", "“|IL|‐|2|’|s|”|5|′|IL|−|4", "\" IL - 2 ' s \" 5 ' IL - 4");
    assert_reading(RESPELLING, "Ca²⁺ ﬁbrin Ⅷ ＩＬ", "Ca²|⁺|ﬁbrin|Ⅷ|ＩＬ", "Ca2 + fibrin VIII IL");
}

static void nothing_is_respelt_unless_asked(void **state) {
    (void)state;
    assert_reading(UNCASED, "κB ’", "κB|’", "? ?");
    assert_reading((ht_tokenizer_options){.plain_punctuation = true}, "κB ’", "κB|’", "? '");
    assert_reading((ht_tokenizer_options){.spell_greek = true}, "κB ’", "κB|’", "kappaB ?");
}

static void a_vocabulary_may_come_from_windows(void **state) {
    (void)state;
    ht_tokenizer *tokenizer = ht_tokenizer_new(TEXT("\ufeff[UNK]\r\n\r\n[SEP]\r\n[CLS]"), UNCASED, NULL);
    assert_non_null(tokenizer);
    ht_vocabulary_info expected = {.size = 4, .cls = 3, .sep = 2, .unknown = 0};
    ht_vocabulary_info info = ht_tokenizer_vocabulary(tokenizer);
    assert_memory_equal(&info, &expected, sizeof info);
    ht_tokenizer_free(tokenizer);
}

static void assert_refused(const char *file, const char *message) {
    ht_error error = {0};
    assert_null(ht_tokenizer_new(text_of(file), UNCASED, &error));
    assert_int_equal(error.status, HT_ERROR_MODEL);
    assert_string_equal(error.message, message);
}

static void a_bad_vocabulary_is_refused_with_its_fault(void **state) {
    (void)state;
    assert_refused("", "it is empty");
    assert_refused("[UNK]\n\xff", "it is not UTF-8 at byte 6");
    assert_refused("[UNK]\n[CLS]\n", "it has no line [SEP]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_slices_of_the_original),
        cmocka_unit_test(greek_is_spelt_out),
        cmocka_unit_test(look_alikes_are_read_as_meant),
        cmocka_unit_test(typography_is_read_as_ascii),
        cmocka_unit_test(nothing_is_respelt_unless_asked),
        cmocka_unit_test(a_vocabulary_may_come_from_windows),
        cmocka_unit_test(a_bad_vocabulary_is_refused_with_its_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
