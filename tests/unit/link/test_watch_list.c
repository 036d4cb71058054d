/* The model here finds "Ada Lovelace" and "Paris", and nothing else. */
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/link/harness.h"

#include <stdio.h>
#include <string.h>

static const char LIST[] = "id,name,type,synonyms\n"
                           "1,3M,ORG,\n2,Tesla,ORG,$TSLA\n3,Next,ORG,\n4,Best Buy,ORG,\n5,Melanoma,disease,\n"
                           "6,Paris Opera,ORG,\n7,Lovelace,,\n8,Disney+,ORG,\n9,BRAF,gene,\n10,IT,ORG,\n"
                           "11,Lovelace Labs,ORG,\n12,东京,LOC,\n13,Paris,LOC,\n14,Therapist Inc.,ORG,Therapist\n";

/* The list and the linker are gone before the result is read. */
static ht_result *tag_and_link(void **state, const char *text, ht_markup markup) {
    ht_engine *engine = ht_engine_new(*state, &(ht_engine_options){.device = "cpu", .threads = 1}, NULL);
    const ht_record record = {.parts = &(ht_string){text, strlen(text)}, .part_count = 1, .markup = markup};
    ht_result *result = ht_engine_tag(engine, &record, NULL);
    ht_dictionary *list = dictionary_of((const char *const[]){LIST, NULL});
    ht_linker *linker = linker_of(NULL, list, NULL);
    assert_null(ht_result_concept(result, 0));
    assert_true(ht_link(linker, result, NULL));
    assert_false(ht_link(linker, result, NULL));
    ht_linker_free(linker);
    ht_dictionary_free(list);
    ht_engine_free(engine);
    return result;
}

/* Each entity as "text/type", after a ">" for each entity that it lies in. */
static void assert_marked(void **state, const char *text, const char *expected) {
    ht_result *result = tag_and_link(state, text, strchr(text, '<') ? HT_MARKUP_HTML : HT_MARKUP_NONE);
    char found[512] = "";
    FILE *out = fmemopen(found, sizeof found, "w");
    for (size_t i = 0; i < result->entity_count; i++) {
        const ht_entity *entity = &result->entities[i];
        assert_true(entity->score <= 1);
        fprintf(out, "%s%.*s%.*s/%s", i ? " " : "", (int)entity->depth, ">>>", (int)entity->text.length,
                entity->text.data, entity->type);
    }
    fclose(out);
    ht_result_free(result);
    assert_string_equal(found, expected);
}

static void names_that_the_model_missed_are_marked(void **state) {
    assert_marked(state, "3M rose, and $TSLA fell with Disney+.", "3M/ORG $TSLA/ORG Disney+/ORG");
    assert_marked(state, "B-Raf in melanoma", "B-Raf/gene melanoma/disease");
    assert_marked(state, "BRAFV600E or BRAFwt", "BRAF/gene BRAF/gene");
    assert_marked(state, "我在东京工作", "东京/LOC");
    assert_concepts(tag_and_link(state, "Tesla, or $TSLA, and Ada", HT_MARKUP_NONE), "Tesla/ORG/2=2!; Ada/PER/1");
}

static void look_alikes_are_not(void **state) {
    assert_marked(state, "It cost $3M, or 1.3M, for 3m of A3M at Disney", "");
    assert_marked(state, "the rapist read BRAFX at https://tesla.example/melanoma", "");
    assert_marked(state, "They like it Best. Buy one.", "");
}

static void a_common_word_is_marked_only_as_a_name(void **state) {
    assert_marked(state, "We take the next step. Next, we rest. It is the best buy.", "");
    assert_marked(state, "What Comes Next For Us\n\nTHE NEXT STEP IS IT NOW", "");
    assert_marked(state, "Profits at Next rose, as at Best Buy. Next said so.", "Next/ORG Best Buy/ORG Next/ORG");
}

static void marks_nest_with_entities(void **state) {
    assert_marked(state, "Ada Lovelace saw the Paris Opera",
                  "Ada Lovelace/PER >Lovelace/watched Paris Opera/ORG >Paris/LOC");
    assert_marked(state, "at Ada Lovelace Labs", "Lovelace Labs/ORG >Lovelace/watched");
}

static void only_what_a_reader_sees_is_marked(void **state) {
    assert_marked(state, "<a title='Tesla'>é</a> Best <b>Buy</b>", "Best <b>Buy/ORG");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_that_the_model_missed_are_marked), cmocka_unit_test(look_alikes_are_not),
        cmocka_unit_test(a_common_word_is_marked_only_as_a_name), cmocka_unit_test(marks_nest_with_entities),
        cmocka_unit_test(only_what_a_reader_sees_is_marked),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
