#include "engine/text/names.h"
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

/* In each example, '[' and ']' enclose the span. */
static void trims(const char *example, const char *expected) {
    char copy[LIST_BYTES];
    uint32_t start = (uint32_t)strcspn(example, "[");
    uint32_t end = (uint32_t)strcspn(example, "]");
    snprintf(copy, sizeof copy, "%.*s%.*s%s", (int)start, example, (int)(end - start - 1), example + start + 1,
             example + end + 1);
    ht_string text = text_of(copy);
    char slice[LIST_BYTES] = "";
    list_slice(slice, text, ht_trim_name(text, (ht_range){start, end - 1}));
    assert_string_equal(slice, expected);
}

static void what_joins_a_name_to_its_neighbour_goes(void **state) {
    (void)state;
    trims("JAK[/STAT] signals", "STAT");
    trims("cdk2[-cyclin E] rose", "cyclin E");
    trims("Fos [, Jun]", "Jun");
    trims("[- Ida Voss]", "Ida Voss");
    trims("in [©Lyon™🎉] today", "Lyon");
    trims("a [/] b", "");
}

static void a_sign_that_belongs_to_a_name_stays(void **state) {
    (void)state;
    trims("the [-95 region]", "-95 region");
    trims("at [- 95 bp]", "- 95 bp");
    trims("IL-1 and [-2]", "-2");
    trims("[(-)-nicotine]", "(-)-nicotine");
    trims("[±-verapamil]", "±-verapamil");
    trims("[CD8-] cells", "CD8-");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(outer_quotes_go), cmocka_unit_test(other_quotes_stay),
                                       cmocka_unit_test(what_joins_a_name_to_its_neighbour_goes),
                                       cmocka_unit_test(a_sign_that_belongs_to_a_name_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
