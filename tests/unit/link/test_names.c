#include "engine/link/abbreviations.h"
#include "engine/link/names.h"
#include "engine/link/roots.h"
#include "tests/unit/link/harness.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t key_of(const char *text, bool loose) {
    ht_name name;
    assert_true(ht_name_read(ht_string_of(text), &name));
    return loose ? ht_name_loose_key(&name) : ht_name_key(&name);
}

static void spellings_share_a_key(void **state) {
    (void)state;
    static const char *const SAME[][2] = {{"IL-2", "il 2"},      {"TNF-α", "TNFalpha"}, {"São Paulo", "SAO PAULO"},
                                          {"U.S.", "US"},        {"Ca²⁺", "Ca2+"},      {"AT&T", "AT and T"},
                                          {"Straße", "STRASSE"}, {"Łódź", "Lodz"},      {"Αθήνα", "ΑΘΗΝΑ"}};
    for (size_t i = 0; i < sizeof SAME / sizeof *SAME; i++) {
        assert_int_equal(key_of(SAME[i][0], false), key_of(SAME[i][1], false));
    }
    assert_int_not_equal(key_of("2,4-D", false), key_of("24-D", false));
    assert_int_not_equal(key_of("कमल", false), key_of("कमला", false));
}

static void the_loose_key_ignores_order_but_not_that_of_numbers(void **state) {
    (void)state;
    assert_int_equal(key_of("Diabetes Mellitus, Type 2", true), key_of("type II diabetes mellitus", true));
    assert_int_equal(key_of("tumours of the kidney", true), key_of("Renal Neoplasms", true));
    assert_int_equal(key_of("Parkinson's disease", true), key_of("Parkinson Diseases", true));
    assert_int_not_equal(key_of("interleukin 1 receptor 2", true), key_of("interleukin 2 receptor 1", true));
}

/* The roots of a disease's name, in any order. */
static uint64_t roots_key(const char *text) {
    ht_name name;
    ht_stems stems;
    ht_roots roots;
    assert_true(ht_name_read(ht_string_of(text), &name));
    ht_name_stems(&name, &stems);
    ht_roots_of(&stems, HT_FAMILY_DISEASE, &roots);
    uint64_t key = 0;
    for (size_t i = 0; i < roots.count; i++) {
        key += ht_hash_string(roots.items[i].text);
    }
    return key;
}

static void derived_words_and_compounds_share_their_roots(void **state) {
    (void)state;
    static const char *const SAME[][2] = {
        {"nephrotoxicity", "toxic to the kidneys"},
        {"hepatitis", "liver inflammation"},
        {"arthralgia", "painful joints"},
        {"neuropathy", "neurological disorder"},
        {"disturbance", "impairment"},
        {"dysfunctional", "deterioration"},
        {"anomalies", "malformed"},
        {"abnormality", "deformities"},
        {"hepatocarcinogenesis", "liver cancer"},
        {"tumorigenesis", "malignant"},
        {"elevated", "increase"},
        {"reduction", "decreased"},
        {"hereditary", "inherited"},
        {"familial", "inherited"},
        {"cardiopathy", "heart disease"},
        {"encephalopathy", "cerebral disease"},
        {"haemorrhagic", "bleeding"},
        {"venous thrombosis", "thrombotic vein"},
        {"insufficiency", "failure"},
        {"dilatation", "dilated"},
        {"hypertensive", "hypertension"},
        {"ischaemic", "ischemia"},
        {"auditory", "hearing"},
        {"mammary", "breast"},
        {"articular", "joint"},
        {"skeletal", "bone"},
        {"intestinal", "bowel"},
        {"vascular", "vessels"},
        {"valvular", "valve"},
        {"rectal", "rectum"},
        {"pancreatic", "pancreas"},
        {"thymic", "thymus"},
        {"testicular", "testis"},
        {"ophthalmic", "eye"},
        {"injuries", "damaged"},
        {"dysrhythmia", "arrhythmic"},
        {"myopathy", "muscle disease"},
    };
    for (size_t i = 0; i < sizeof SAME / sizeof *SAME; i++) {
        if (roots_key(SAME[i][0]) != roots_key(SAME[i][1])) {
            fail_msg("%s and %s differ", SAME[i][0], SAME[i][1]);
        }
    }
    assert_int_not_equal(roots_key("hypertension"), roots_key("hypotension"));
    assert_int_not_equal(roots_key("electrolyte"), roots_key("electric"));
}

/* Index files that users have built hold these. */
static void keys_never_change(void **state) {
    (void)state;
    assert_int_equal(key_of("A", false), UINT64_C(0xaf63dc4c8601ec8c));
    assert_int_equal(ht_hash_pair(0, 0), UINT64_C(0xe220a8397b1dcdaf));
}

static void the_map_agrees_with_an_array(void **state) {
    (void)state;
    enum { KEYS = 3000 };
    uint32_t expected[KEYS];
    memset(expected, 0xff, sizeof expected);
    ht_map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 2 * KEYS; step++) {
        uint64_t key = random_next(&seed) % KEYS;
        assert_int_equal(ht_map_get(&map, key << 40U), expected[key]);
        *ht_map_at(&map, key << 40U) = step;
        expected[key] = step;
    }
    free(map.slots);
}

static void assert_definition(const char *text, const char *expected) {
    char found[256] = "";
    size_t offset = 0;
    ht_definition pair;
    if (ht_next_definition(ht_string_of(text), &offset, &pair)) {
        snprintf(found, sizeof found, "%.*s=%.*s", (int)(pair.short_form.end - pair.short_form.start),
                 text + pair.short_form.start, (int)(pair.long_form.end - pair.long_form.start),
                 text + pair.long_form.start);
    }
    assert_string_equal(found, expected);
}

static void abbreviations_are_found(void **state) {
    (void)state;
    assert_definition("Adults with type 2 diabetes (T2D) took part.", "T2D=type 2 diabetes");
    assert_definition("the heat shock transcription factor (HSF; see below)", "HSF=heat shock transcription factor");
    assert_definition("We gave 5-fluorouracil [5-FU].", "5-FU=5-fluorouracil");
    assert_definition("Levels of TNF (tumor necrosis factor) rose.", "TNF=tumor necrosis factor");
    assert_definition("by scanning electron microscopy (SEM)", "SEM=scanning electron microscopy");
    assert_definition("It binds interferon γ (IFN-γ).", "IFN-γ=interferon γ");
    assert_definition("the International Monetary\nFund (IMF)", "IMF=International Monetary\nFund");
}

static void other_brackets_define_nothing(void **state) {
    (void)state;
    assert_definition("pain scores fell (P < 0.05)", "");
    assert_definition("NAIROBI (Reuters) - Kenya", "");
    assert_definition("the BRCA1 gene (BRCA1)", "");
    assert_definition("It was mild. Disease (MD)", "");
    assert_definition("(AB) and an open bracket (ob", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_share_a_key),
        cmocka_unit_test(the_loose_key_ignores_order_but_not_that_of_numbers),
        cmocka_unit_test(keys_never_change),
        cmocka_unit_test(derived_words_and_compounds_share_their_roots),
        cmocka_unit_test(the_map_agrees_with_an_array),
        cmocka_unit_test(abbreviations_are_found),
        cmocka_unit_test(other_brackets_define_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
