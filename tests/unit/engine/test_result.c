/* Adding spans to a finished result. */
#include "engine/schedule/result.h"
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/test.h"

#include <string.h>

static ht_span span_at(const ht_result *result, uint32_t field, const char *words, const char *type, float score) {
    const ht_document *document = ht_result_document(result);
    ht_string readable = ht_document_readable(document, field);
    ht_string seen = {memmem(readable.data, readable.length, words, strlen(words)), strlen(words)};
    assert_non_null(seen.data);
    uint32_t start = (uint32_t)(seen.data - readable.data);
    ht_range bytes = ht_document_source(document, field, (ht_range){start, start + (uint32_t)seen.length});
    return (ht_span){.bytes = bytes, .seen = seen, .type = type, .score = score, .field = field};
}

static void assert_entity(const ht_entity *entity, const char *name, uint32_t sentence, int32_t parent) {
    assert_int_equal(entity->name.length, strlen(name));
    assert_memory_equal(entity->name.data, name, strlen(name));
    assert_int_equal(entity->sentence, sentence);
    assert_int_equal(entity->parent, parent);
}

static ht_result *tag_and_add(void **state, bool outermost) {
    ht_engine_config config = {.size = sizeof config, .options.device = "cpu", .outermost = outermost};
    ht_engine *engine = ht_engine_new_with(*state, &config, NULL);
    const char *marked = "<p>\xc3\xa9 Hi</p><p>The <b>Paris</b> Opera</p>";
    const ht_string fields[] = {{"Ada Lovelace sang", 17}, {marked, strlen(marked)}};
    ht_record record = {.parts = fields, .part_count = 2, .markup = HT_MARKUP_HTML};
    ht_result *result = ht_engine_tag(engine, &record, NULL);
    ht_engine_free(engine);
    const ht_span added[] = {
        span_at(result, 1, "Paris Opera", "ORG", 1), span_at(result, 1, "Hi", "ORG", 1),
        span_at(result, 0, "Lovelace sang", "ORG", 0.1F), /* It crosses a better one. */
        span_at(result, 0, "Ada Lovelace", "PER", 0.1F),  /* It repeats a better one. */
    };
    assert_true(ht_result_add_spans(result, added, sizeof added / sizeof *added));
    assert_entity(ht_result_entity(result, 0), "Ada Lovelace", 0, -1);
    assert_entity(ht_result_entity(result, 1), "Hi", 1, -1);
    assert_int_equal(ht_result_entity(result, 1)->start, 5);
    assert_entity(ht_result_entity(result, 2), "Paris Opera", 2, -1);
    return result;
}

static void added_spans_are_nested_with_the_rest(void **state) {
    ht_result *result = tag_and_add(state, false);
    assert_int_equal(result->entity_count, 4);
    assert_entity(ht_result_entity(result, 3), "Paris", 2, 2);
    ht_result_free(result);
}

static void outermost_holds_for_them_too(void **state) {
    ht_result *result = tag_and_add(state, true);
    assert_int_equal(result->entity_count, 3);
    ht_result_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(added_spans_are_nested_with_the_rest),
        cmocka_unit_test(outermost_holds_for_them_too),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
