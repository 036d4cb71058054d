/* What happens to any text, with or without markup. */
#include "engine/text/plain.h"
#include "engine/text/symbols.h"
#include "engine/text/urls.h"
#include "tests/unit/text/slices.h"

static void assert_text(ht_string text, const char *expected) {
    char copy[LIST_BYTES] = "";
    list_slice(copy, text, (ht_range){0, (uint32_t)text.length});
    assert_string_equal(copy, expected);
}

static void reads_with(bool joins_lines, const char *sent, const char *expected) {
    ht_plain *plain = ht_plain_new(text_of(sent), (ht_plain_options){.joins_lines = joins_lines});
    assert_text(ht_plain_text(plain), expected);
    ht_plain_free(plain);
}

static void reads(const char *sent, const char *expected) {
    reads_with(true, sent, expected);
}

static void stays(const char *sent) {
    reads(sent, sent);
}

static void controls_part_words(void **state) {
    (void)state;
    reads("a\fb\vc\034d\037e\302\205f", "a b c d e\nf");
    reads("Lyon\302\222s \302\223mayor\302\224\302\227Ida", "Lyon’s “mayor”—Ida");
}

static void invisible_characters_go(void **state) {
    (void)state;
    reads("\ufeffMar\u00adseille \u200eIda\u200b Vo\u2060ss\u200d\ufe0f\033", "Marseille Ida Voss");
    stays("علی\u200cرضا 👩\u200d🔬");
}

static void a_broken_word_is_joined(void **state) {
    (void)state;
    reads("metho-\ntrexate in Mar- \r\n seille, UNES\u00ad\nCO", "methotrexate in Marseille, UNESCO");
    reads("IL-\n6, Baden-\nBaden, beta-\ncatenin, T-\ncell, CD4-\nrich, iron-\ndependent",
          "IL-6, Baden-Baden, beta-catenin, T-cell, CD4-rich, iron-dependent");
    stays("pre-\nand postnatal, a dash -\nthen, the end-\n\nof it");
    reads_with(false, "metho-\ntrexate", "metho-\ntrexate");
}

static void raised_citations_go(void **state) {
    (void)state;
    reads("Lyon¹ and statins²³,⁴⁻⁶, IL-6⁷ too", "Lyon and statins, IL-6 too");
    stays("Mg²⁺, ³H, 40 km², 10⁶, χ², I¹²⁵, Ser⁴⁷³, O⁶-methyl, s⁻¹, it.¹² So");
}

static void treebank_tokens_are_read(void **state) {
    (void)state;
    reads("-LRB- a -rrb- -LSB- `` b '' -RSB- -LCB- -RCB-", "( a ) [ \" b \" ] { }");
    stays("pro-RCB-fans at 5''");
}

static void spaced(const char *sent, const char *expected) {
    ht_rewrite rewrite = {.source = text_of(sent)};
    ht_space_symbols(&rewrite);
    assert_true(ht_rewrite_finish(&rewrite));
    assert_text(ht_rewrite_text(&rewrite), expected);
    ht_rewrite_destroy(&rewrite);
}

static void a_symbol_is_a_word(void **state) {
    (void)state;
    spaced("©Acme™ a±b IL6↓ €5 Lyon🥳🥳", "© Acme ™ a ± b IL6 ↓ € 5 Lyon 🥳 🥳");
    spaced("∆F508 Mg²⁺ N\ufffdmes d´Arc", "∆F508 Mg²⁺ N\ufffdmes d´Arc");
}

static void has_urls(const char *text, const char *expected) {
    char list[LIST_BYTES] = "";
    ht_range url;
    for (size_t cursor = 0; ht_next_url(text_of(text), &cursor, &url);) {
        list_slice(list, text_of(text), url);
    }
    assert_string_equal(list, expected);
}

static void web_addresses_are_found(void **state) {
    (void)state;
    has_urls("See:https://a.example/Lyon_(city)?q=Ida, (www.example.org)Acme or example.co.uk/Nice.",
             "https://a.example/Lyon_(city)?q=Ida|www.example.org|example.co.uk/Nice");
    has_urls("Example.com, Example.com/Acme, 5 mg.kg/day and U.S./China", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_part_words),      cmocka_unit_test(invisible_characters_go),
        cmocka_unit_test(a_broken_word_is_joined),  cmocka_unit_test(raised_citations_go),
        cmocka_unit_test(treebank_tokens_are_read), cmocka_unit_test(a_symbol_is_a_word),
        cmocka_unit_test(web_addresses_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
