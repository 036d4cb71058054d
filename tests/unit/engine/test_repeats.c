/* An engine with a cache, on text that repeats. */
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/test.h"

#include <stdlib.h>
#include <string.h>

enum { AMPLE = 1 << 20, SCARCE = 3000 };

static ht_engine *start(ht_model *model, ht_engine_options options, size_t cache_bytes) {
    options.device = "cpu";
    ht_engine_config config = {.size = sizeof config, .options = options, .cache_bytes = cache_bytes};
    ht_engine *engine = ht_engine_new_with(model, &config, NULL);
    assert_non_null(engine);
    return engine;
}

static ht_engine_metrics metrics_of(ht_engine *engine) {
    ht_engine_metrics metrics = {.size = sizeof metrics};
    ht_engine_read_metrics(engine, &metrics);
    return metrics;
}

static void assert_same(const ht_result *found, const ht_result *expected) {
    assert_int_equal(found->error.status, HT_OK);
    assert_int_equal(found->entity_count, expected->entity_count);
    assert_int_equal(found->sentence_count, expected->sentence_count);
    assert_int_equal(found->trace_count, expected->trace_count);
    for (size_t i = 0; i < found->entity_count; i++) {
        const ht_entity *a = ht_result_entity(found, i);
        const ht_entity *b = ht_result_entity(expected, i);
        assert_string_equal(a->type, b->type);
        assert_true(a->start == b->start && a->end == b->end && a->sentence == b->sentence && a->parent == b->parent);
        assert_memory_equal(&a->score, &b->score, sizeof a->score);
        assert_int_equal(a->name.length, b->name.length);
        assert_memory_equal(a->name.data, b->name.data, a->name.length);
    }
}

/* Some have the same pieces at other bytes, and the last runs in windows that repeat. */
static char *random_text(uint64_t *seed) {
    static const char *const SENTENCES[] = {
        "The IL-2 gene is active in T cells.",
        "The  IL - 2   gene is active in T cells .",
        "The IL-4 gene is active in T cells.",
        "STAT3 binds NF-kappa B in monocytes.",
        "B cells",
        "zzz",
        "qqqqqqqq",
    };
    enum { COUNT = sizeof SENTENCES / sizeof *SENTENCES };
    char *text = calloc(1, 8192);
    char *end = text;
    for (int left = random_between(seed, 1, 4); left > 0; left--) {
        end = stpcpy(stpcpy(end, SENTENCES[random_between(seed, 0, COUNT - 1)]), "\n\n");
    }
    for (int left = random_between(seed, 0, 15) == 0 ? 60 : 0; left > 0; left--) {
        end = stpcpy(end, "IL-2 gene in ");
    }
    return text;
}

static void results_are_the_same_to_the_bit(void **state) {
    (void)state;
    enum { RECORDS = 60 };
    ht_model *model = ht_model_open(HEADTAIL_SOURCE_DIR "/tests/fixtures/0.1.0/model", NULL);
    ht_engine *plain = start(model, (ht_engine_options){.threads = 1, .decoder = HT_DECODER_BOTH}, 0);
    ht_string texts[RECORDS];
    ht_record records[RECORDS];
    ht_result *expected[RECORDS];
    uint64_t seed = 5;
    size_t entities = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        const char *text = random_text(&seed);
        texts[i] = (ht_string){text, strlen(text)};
        records[i] = (ht_record){.parts = &texts[i], .part_count = 1, .trace = i % 25 == 1};
        expected[i] = ht_engine_tag(plain, &records[i], NULL);
        records[i].context = expected[i];
        entities += expected[i]->entity_count;
    }
    assert_true(entities > RECORDS && metrics_of(plain).cache_hits == 0 && metrics_of(plain).cache_bytes == 0);

    const size_t capacities[] = {AMPLE, SCARCE, 1};
    for (size_t c = 0; c < sizeof capacities / sizeof *capacities; c++) {
        ht_engine *engine = start(model, (ht_engine_options){.threads = 3, .decoder = HT_DECODER_BOTH}, capacities[c]);
        for (size_t i = 0; i < RECORDS; i++) {
            assert_true(ht_engine_submit(engine, i % 5, &records[i], NULL));
        }
        for (size_t i = 0; i < RECORDS; i++) {
            ht_result *result = next_result(engine);
            assert_same(result, result->context);
            ht_result_free(result);
        }
        ht_engine_metrics metrics = metrics_of(engine);
        assert_true(capacities[c] != AMPLE || metrics.cache_hits > metrics.cache_misses);
        ht_engine_free(engine);
    }
    for (size_t i = 0; i < RECORDS; i++) {
        ht_result_free(expected[i]);
        free((void *)texts[i].data);
    }
    ht_engine_free(plain);
    ht_model_free(model);
}

static void copies_in_flight_together_run_once(void **state) {
    enum { RECORDS = 100, SENTENCES = 30 };
    ht_engine *engine = start(*state, (ht_engine_options){.threads = 3}, AMPLE);
    char *text = repeated("Ada saw Paris.\n\n", SENTENCES);
    for (size_t i = 0; i < RECORDS; i++) {
        submit_text(engine, i, text, NULL);
    }
    for (size_t i = 0; i < RECORDS; i++) {
        ht_result *result = next_result(engine);
        assert_int_equal(result->entity_count, 2 * SENTENCES);
        assert_int_equal(ht_result_entity(result, 2 * SENTENCES - 1)->start, 16 * (SENTENCES - 1) + 8);
        ht_result_free(result);
    }
    ht_engine_metrics metrics = metrics_of(engine);
    assert_true(metrics.batches == 1 && metrics.pieces == 6 && metrics.cache_misses == 1);
    assert_int_equal(metrics.cache_hits, RECORDS * SENTENCES - 1);
    assert_int_equal(metrics.sentences, RECORDS * SENTENCES);
    free(text);
    ht_engine_free(engine);
}

static void a_failure_reaches_every_copy_and_is_not_kept(void **state) {
    ht_engine *engine = start(*state, (ht_engine_options){.threads = 2}, AMPLE);
    size_t empty = metrics_of(engine).cache_bytes;
    for (size_t i = 0; i < 50; i++) {
        submit_text(engine, i, "Paris poison", NULL);
    }
    for (size_t i = 0; i < 50; i++) {
        ht_result *result = next_result(engine);
        assert_int_equal(result->error.status, HT_ERROR_NUMERIC);
        ht_result_free(result);
    }
    assert_int_equal(metrics_of(engine).cache_bytes, empty);
    ht_engine_free(engine);
}

static void a_long_repetition_shares_the_engine_and_can_be_cancelled(void **state) {
    ht_engine *engine = start(*state, (ht_engine_options){.threads = 1}, AMPLE);
    char *text = repeated("Paris\n\n", 2000000);
    submit_text(engine, 1, text, NULL);
    submit_text(engine, 2, "Paris\n\nAda", NULL);
    ht_result *result = next_result(engine);
    assert_true(result->lane == 2 && result->entity_count == 2);
    ht_result_free(result);
    ht_engine_cancel(engine, 1);
    result = next_result(engine);
    assert_int_equal(result->error.status, HT_ERROR_CANCELLED);
    ht_result_free(result);

    /* Freed with copies that wait, which the leak checker watches. */
    for (size_t i = 0; i < 100; i++) {
        submit_text(engine, i, "Lovelace", NULL);
    }
    ht_engine_free(engine);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_the_same_to_the_bit),
        cmocka_unit_test(copies_in_flight_together_run_once),
        cmocka_unit_test(a_failure_reaches_every_copy_and_is_not_kept),
        cmocka_unit_test(a_long_repetition_shares_the_engine_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
