#include "engine/link/hash.h"
#include "engine/link/variants.h"
#include "tests/unit/link/harness.h"

static const char *const CASES[][2] = {
    {"V600E", "p.V600E"},
    {"Val600Glu", "p.V600E"},
    {"p.(Val600Glu)", "p.V600E"},
    {"BRAF V600E", "p.V600E"},
    {"BRAF(V600E)", "p.V600E"},
    {"BRAFV600E", "p.V600E"},
    {"valine to glutamic acid at codon 600", "p.V600E"},
    {"glutamic acid for valine at position 600", "p.V600E"},
    {"G12C", "p.G12C"},
    {"T790M", "p.T790M"},
    {"p.Tyr65X", "p.Y65*"},
    {"p.Tyr65Ter", "p.Y65*"},
    {"ΔF508", "p.F508del"},
    {"Phe508del", "p.F508del"},
    {"E746_A750del", "p.E746_A750del"},
    {"p.Asp46_Gln48delinsGlu", "p.D46_Q48delinsE"},
    {"p.Pro686Leufs*12", "p.P686fs"},
    {"P686fs", "p.P686fs"},
    {"rs113488022", "dbSNP:rs113488022"},
    {"c.1799T>A", "c.1799T>A"},
    {"c.1799 T-->A", "c.1799T>A"},
    {"NM_004333.4:c.1799T→A", "c.1799T>A"},
    {"C677T", "c.677C>T"},
    {"-511C/T", "c.-511C>T"},
    {"g.3318-6T>A", "g.3318-6T>A"},
    {"c.35delG", "c.35del"},
    {"5382insC", "c.5382insC"},
    {"V600E mutation", "p.V600E"},
    {"C to T transition at nucleotide 3916", "c.3916C>T"},
    {"guanine to adenine at position 20210", "c.20210G>A"},
    {"valine replacing glutamic acid at position 6", "p.E6V"},
    {"valine in place of glutamic acid at position 6", "p.E6V"},
    {"replacing glutamic acid with valine at position 6", "p.E6V"},
    {"R213* mutation", "p.R213*"},
    {"BRAF(V600E)-mutant", "p.V600E"},
    {"leucine to proline substitution in exon 7", ""},
    {"arginine to glutamine at nucleotide 1691", ""},
    {"alanine to valine at position -9", ""},
    {"alanine to valine at codon-9", "p.A9V"},
    {"G to A at position -308", ""},
    {"G to C in exon 4 at base 30", ""},
    {"V600", ""},
    {"G to A", ""},
    {"exon 19 deletion", ""},
    {"rs", ""},
    {"arginine by a tryptophan", ""},
    {"", ""},
};

static void each_spelling_has_its_normal_form(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        ht_variant_id id;
        assert_string_equal(ht_variant_normalize(ht_string_of(CASES[i][0]), &id) ? id.text : "", CASES[i][1]);
    }
}

static void a_normal_form_is_its_own(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        ht_variant_id id;
        if (CASES[i][1][0]) {
            assert_true(ht_variant_normalize(ht_string_of(CASES[i][1]), &id));
            assert_string_equal(id.text, CASES[i][1]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_spelling_has_its_normal_form),
        cmocka_unit_test(a_normal_form_is_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
