/* What is joined without any dictionary. */
#include "tests/unit/link/harness.h"

#include <string.h>

static void assert_joined(void **state, const char *marked, const char *expected) {
    assert_concepts(link_marked(*state, marked), expected);
}

static void a_short_form_joins_its_long_form_and_takes_its_type(void **state) {
    ht_result *result =
        link_marked(*state, "{gene T2D} is common. In {disease type 2 diabetes} ({gene T2D}) it is so.");
    assert_string_equal(result->entities[0].type, "disease");
    assert_memory_equal(ht_result_abbreviation(result, 0)->long_form.data, "type 2 diabetes", 15);
    assert_null(ht_result_abbreviation(result, 1));
    assert_concepts(result, "type 2 diabetes/disease/3");
}

static void capitals_plurals_and_possessives_do_not_count(void **state) {
    assert_joined(state, "{cell T cells}, a {cell T-cell}, {cell T CELLS}", "T cells/cell/3");
    assert_joined(state, "{x antibodies}, {x antibody}; {x CDKs}, {x CDK}", "antibodies/x/2; CDKs/x/2");
    assert_joined(state, "{ORG Acme Inc.} and {ORG Acme's} and {ORG ACME}", "Acme Inc./ORG/3");
}

static void what_differs_stays_apart(void **state) {
    assert_joined(state, "{disease AIDS}, {disease AID}", "AIDS/disease/1; AID/disease/1");
    assert_joined(state, "{PER William}, {PER Williams}", "William/PER/1; Williams/PER/1");
    assert_joined(state, "{cell CD4+}, {cell CD4-}", "CD4+/cell/1; CD4-/cell/1");
    assert_joined(state, "{PER Jordan} of {LOC Jordan}", "Jordan/PER/1; Jordan/LOC/1");
}

static void a_surname_joins_the_one_full_name_that_has_it(void **state) {
    assert_joined(state, "{PER Okafor} spoke. {PER Maria Okafor} and {PER Dr. Okafor's}", "Maria Okafor/PER/3");
    assert_joined(state, "{PER Maria Okafor}, {PER Ben Okafor}, {PER Okafor}",
                  "Maria Okafor/PER/1; Ben Okafor/PER/1; Okafor/PER/1");
}

static void initials_join_a_place_or_an_organization(void **state) {
    assert_joined(state, "The {LOC U.S.}, or {LOC US}, is the {LOC United States}", "United States/LOC/3");
}

static void variants_have_ids_by_rule(void **state) {
    assert_joined(state, "{variant V600E} is {variant Val600Glu}, not {variant V600K}",
                  "Val600Glu/variant/2=p.V600E; V600K/variant/1=p.V600K");
}

static void mentions_that_do_not_fit_are_refused(void **state) {
    const ht_record record = {.parts = &(ht_string){"é b", 4}, .part_count = 1};
    const ht_entity wrong[][2] = {
        {{.type = "x", .byte_end = 2}, {.type = "x", .byte_start = 1, .byte_end = 2}},
        {{.type = "x", .byte_end = 2}, {.type = "x", .byte_end = 5}},
        {{.type = "x", .byte_end = 2}, {.type = "x", .field = 1, .byte_end = 2}},
        {{.type = "x", .byte_end = 2}, {.byte_end = 2}},
        {{.type = "x", .byte_start = 3, .byte_end = 4}, {.type = "x", .byte_end = 2}},
    };
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        ht_error error;
        assert_null(ht_link_mentions(*state, &record, wrong[i], 2, &error));
        assert_non_null(strstr(error.message, "mention 1 "));
    }
}

static int start(void **state) {
    *state = ht_linker_new(NULL, NULL);
    return *state == NULL;
}

static int stop(void **state) {
    ht_linker_free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_form_joins_its_long_form_and_takes_its_type),
        cmocka_unit_test(capitals_plurals_and_possessives_do_not_count),
        cmocka_unit_test(what_differs_stays_apart),
        cmocka_unit_test(a_surname_joins_the_one_full_name_that_has_it),
        cmocka_unit_test(initials_join_a_place_or_an_organization),
        cmocka_unit_test(variants_have_ids_by_rule),
        cmocka_unit_test(mentions_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
