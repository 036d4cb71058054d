#include "engine/text/quotes.h"
#include "tests/unit/text/slices.h"

static void becomes(const char *name, const char *expected) {
    ht_string text = text_of(name);
    char slice[LIST_BYTES] = "";
    list_slice(slice, text, ht_without_outer_quotes(text, (ht_range){0, (uint32_t)text.length}));
    assert_string_equal(slice, expected);
}

static void outer_quotes_go(void **state) {
    (void)state;
    static const char *const NAMES[] = {"“T cells", "T cells”", "\" T cells \"", "„T cells“", "‘T cells", "‘T cells’"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        becomes(NAMES[i], "T cells");
    }
}

static void other_quotes_stay(void **state) {
    (void)state;
    static const char *const NAMES[] = {"“naive” T cells", "the \"Rock\"", "'t Hooft", "exon 5’", "“", "\" \"", "a"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        becomes(NAMES[i], NAMES[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(outer_quotes_go), cmocka_unit_test(other_quotes_stay)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
