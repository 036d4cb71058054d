/* In each example, '|' marks the end of a sentence that is not the last. */
#include "engine/text/sentences.h"
#include "tests/unit/text/slices.h"

static void assert_cut(ht_newlines newlines, const char *example) {
    char text[LIST_BYTES];
    size_t length = 0;
    for (const char *byte = example; *byte; byte++) {
        text[length] = *byte;
        length += *byte != '|';
    }
    char marked[LIST_BYTES] = "";
    ht_range sentence;
    for (size_t start = 0, end = 0; ht_next_sentence((ht_string){text, length}, newlines, &end, &sentence);
         start = end) {
        list_slice(marked, (ht_string){text, length}, (ht_range){(uint32_t)start, sentence.end});
    }
    assert_string_equal(marked, example);
}

static void cuts(const char *example) {
    assert_cut(HT_NEWLINES_WRAP, example);
}

static void stops_and_what_trails_them(void **state) {
    (void)state;
    cuts("It binds.| Does it act?| Yes!| 40 did.");
    cuts("She said \"Go.\"| He went (at last).| “Why?” she asked.| “Because.”| So it was.");
    cuts("It is known.12,13| It was shown.[4]| We agree.");
    cuts("It grew ... and grew...| Then it stopped.");
    cuts("We used T cells.|The rest died.|RESULTS: None lived.|(ABSTRACT TRUNCATED)");
    cuts("我们研究了它。|“好！”|它是什么？|IL-2.");
}

static void names_stay_whole(void **state) {
    (void)state;
    cuts("Dr. J. R. R. Tolkien met John F. Kennedy and Mrs. O'Neil in St. Louis.| They left.");
    cuts("Goalkeeper M. Neuer and striker T. Müller saw the Steven F. Udvar-Hazy Center.");
    cuts("The U.S. Senate and Acme Corp. Chairman Li backed Yahoo! Japan in Roe v. Wade.");
    cuts("Both E. coli and recombinant S. Typhimurium grew, unlike Staph. aureus and Bacillus sp. KR-8.");
    cuts("Leeds Utd. Women beat Dep. Cali and Acme Mtrs. Works.| It was Utd.| They won.");
    cuts("Both S. enterica ser. Dublin and the p. Arg72Pro or c. 215C>G allele were in 5 g.| Mice ate it.");
    cuts("See example.com, Amazon.com Inc. and www.a.org/b?c=d now.");
}

static void abbreviations_and_numbers(void **state) {
    (void)state;
    cuts("It rose 0.5 mg (Fig. 2) in No. 10 of Vol. II, e.g. IL-2 vs. IL-4, as Li et al. (1999) saw on Jan. 5.");
    cuts("It is sold in the U.S.| The rest is not, said Acme Inc.| However, it ends at 5 p.m. Monday.");
    cuts("It binds (J. Biol. Chem. 270, 1. See also Doe) in vitro.| We agree.");
    cuts("1. Cells were split on day 3.| Growth stopped.");
}

static void biomedical_symbols(void **state) {
    (void)state;
    cuts(
        "It needs vitamin D.| Children lack it.| So does cyclosporin A.| Binding of NF-kappa B.| Nuclear factors act.");
    cuts("It was cut.| p53 rose.| mRNA fell.| c-Jun bound Fos and Jun.| Extracts were made.| β-Catenin stayed.");
}

static void german(void **state) {
    (void)state;
    cuts("Am 3. Oktober spielte der 1. FC Köln vor ca. 500 Gästen, z. B. Dr. Weiß bzw. Prof. Maier.| Es regnete.");
    cuts("„Wir kommen.“| Das sagte sie am 2. und 3. April.| Es kostet 5 Mio. Euro, d.h. Geld, usw.| Dabei bleibt es.");
    cuts("Im 19. Jahrhundert baute Friedrich II. von Preußen nichts.| Er starb.");
}

static void lines(void **state) {
    (void)state;
    cuts(
        "  A headline|\n\nA line that is\nWrapped, and\r\nagain, with E.\ncoli|\r\n \t\r\nDr.|\n\nlast (open|\n\nend)");
    cuts("A list:|\n• one|\n• two|\u2029three");
    assert_cut(HT_NEWLINES_BREAK, "A headline|\nand E.|\r\ncoli.| Two|\rthree|\u2028four");
}

static void lists(void **state) {
    (void)state;
    cuts("Speakers|\n- Ida Voss|\n- Ola Lund, who\n  chairs|\n- Bo Ek|\nThe rest left");
    cuts("One:|\r\n  * Ida Voss");
    cuts("1. Lyon|\n2) Nice|\n(c) Metz");
    cuts("The mayor of Lyon\n- a doctor - left in\n1999.| Nobody knew.");
}

static void blank_text_has_no_sentence(void **state) {
    (void)state;
    size_t cursor = 0;
    ht_range sentence;
    assert_false(ht_next_sentence(TEXT(""), HT_NEWLINES_WRAP, &cursor, &sentence));
    assert_false(ht_next_sentence(TEXT(" \n\u00a0"), HT_NEWLINES_WRAP, &cursor, &sentence));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stops_and_what_trails_them),
        cmocka_unit_test(names_stay_whole),
        cmocka_unit_test(abbreviations_and_numbers),
        cmocka_unit_test(biomedical_symbols),
        cmocka_unit_test(german),
        cmocka_unit_test(lines),
        cmocka_unit_test(lists),
        cmocka_unit_test(blank_text_has_no_sentence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
