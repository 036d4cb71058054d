#include "tests/unit/text/slices.h"

static void finds_the_first_bad_byte(void **state) {
    (void)state;
    static const char *const BAD[] = {
        "\x80",         "\xff",         "\xc0\xaf",         "\xc3",    "\xc3(", "\xe0\x80\xaf",
        "\xed\xa0\x80", "\xf0\x9f\xa7", "\xf4\x90\x80\x80", "\xe2\x82"};
    for (size_t i = 0; i < sizeof BAD / sizeof *BAD; i++) {
        for (int before = 0; before < 20; before++) {
            char text[64];
            snprintf(text, sizeof text, "%*sé%s", before, "", BAD[i]);
            assert_int_equal(ht_utf8_check(text_of(text)), before + 2);
        }
    }
    assert_int_equal(ht_utf8_check(TEXT("a\0é\uffff\U0010ffff")), 11);
}

static void counts_in_each_unit(void **state) {
    (void)state;
    assert_int_equal(ht_utf8_count(TEXT("a\0é我🧬"), HT_OFFSETS_CODEPOINTS), 5);
    assert_int_equal(ht_utf8_count(TEXT("a\0é我🧬"), HT_OFFSETS_UTF16), 6);
    assert_int_equal(ht_utf8_count(TEXT("a\0é我🧬"), HT_OFFSETS_UTF8), 11);
}

static void trims_and_squeezes_every_kind_of_space(void **state) {
    (void)state;
    ht_string text = TEXT("\u00a0 T \r\n\u2009cell\t\u3000");
    char list[LIST_BYTES] = "";
    list_slice(list, text, ht_utf8_trim(text, (ht_range){0, (uint32_t)text.length}));
    assert_string_equal(list, "T \r\n\u2009cell");
    list[ht_utf8_squeeze(text, list)] = '\0';
    assert_string_equal(list, " T cell ");
    ht_range nothing = ht_utf8_trim(text, (ht_range){0, 3});
    assert_int_equal(nothing.start, nothing.end);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_first_bad_byte),
        cmocka_unit_test(counts_in_each_unit),
        cmocka_unit_test(trims_and_squeezes_every_kind_of_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
