/* The library as its header promises it. */
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/test.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define TEXT(literal) \
    { literal, sizeof(literal) - 1 }

static ht_engine *start(void **state, int threads) {
    ht_engine *engine = ht_engine_new(*state, &(ht_engine_options){.device = "cpu", .threads = threads}, NULL);
    assert_non_null(engine);
    return engine;
}

static void assert_text(ht_string found, const char *expected) {
    assert_int_equal(found.length, strlen(expected));
    assert_memory_equal(found.data, expected, found.length);
}

static void offsets_count_in_the_unit_asked_for(void **state) {
    ht_engine *engine = start(state, 1);
    const ht_string fields[] = {TEXT("Paris"), {NULL, 0}, TEXT("Hi.\n\n\xf0\x9f\xa7\xac \xc3\xa9 Ada \t Lovelace")};
    const uint32_t starts[] = {[HT_OFFSETS_CODEPOINTS] = 9, [HT_OFFSETS_UTF8] = 13, [HT_OFFSETS_UTF16] = 10};
    for (ht_offsets unit = HT_OFFSETS_CODEPOINTS; unit <= HT_OFFSETS_UTF16; unit++) {
        ht_result *result =
            ht_engine_tag(engine, &(ht_record){.parts = fields, .part_count = 3, .offsets = unit}, NULL);
        assert_int_equal(result->entity_count, 2);
        const ht_entity *person = &result->entities[1];
        assert_string_equal(person->type, "PER");
        assert_text(person->text, "Ada \t Lovelace");
        assert_text(person->name, "Ada Lovelace");
        assert_true(person->field == 2 && person->sentence == 2 && person->token_start == -1);
        assert_true(person->start == starts[unit] && person->end == starts[unit] + 14 && person->byte_start == 13);
        assert_int_equal(result->sentence_count, 3);
        assert_true(result->sentences[2].start == 5 && result->sentences[2].end == person->end);
        ht_result_free(result);
    }
    ht_engine_free(engine);
}

static void tokens_are_counted_as_they_were_sent(void **state) {
    ht_engine *engine = start(state, 1);
    const ht_string tokens[] = {TEXT(""), TEXT("by Ada"), TEXT(""), TEXT("Lovelace,Paris"), TEXT("")};
    ht_result *result = ht_engine_tag(engine, &(ht_record){.parts = tokens, .part_count = 5, .tokens = true}, NULL);
    assert_int_equal(result->entity_count, 2);
    assert_text(result->entities[0].text, "Ada  Lovelace");
    assert_true(result->entities[0].token_start == 1 && result->entities[0].token_end == 4);
    assert_true(result->entities[1].token_start == 3 && result->entities[1].token_end == 4);
    ht_result_free(result);
    ht_engine_free(engine);
}

static void windows_neither_cut_nor_double_an_entity(void **state) {
    ht_engine *engine = start(state, 2);
    char *text = repeated("Ada Lovelace Lovelace met us in Paris ", 500);
    ht_result *result = tag_text(engine, text, NULL);
    assert_true(result->sentence_count == 1 && result->entity_count == 1000);
    for (size_t i = 0; i < result->entity_count; i++) {
        assert_text(result->entities[i].text, i % 2 ? "Paris" : "Ada Lovelace Lovelace");
    }
    ht_result_free(result);
    free(text);
    ht_engine_free(engine);
}

static void a_bad_record_fails_alone(void **state) {
    ht_engine *engine = start(state, 1);
    const char *const texts[] = {"Paris", "Paris poison", "Paris", "Paris \xff", "", "Paris"};
    static ht_status expected[] = {HT_OK, HT_ERROR_NUMERIC, HT_OK, HT_ERROR_ENCODING, HT_OK, HT_OK};
    for (size_t i = 0; i < 6; i++) {
        submit_text(engine, 0, texts[i], &expected[i]);
    }
    for (size_t i = 0; i < 6; i++) {
        ht_result *result = next_result(engine);
        ht_status *status = result->context;
        assert_int_equal(result->error.status, *status);
        assert_int_equal(result->entity_count, *status == HT_OK && *texts[status - expected]);
        assert_true(*status != HT_ERROR_ENCODING || strstr(result->error.message, "byte 6"));
        ht_result_free(result);
    }
    assert_int_equal(poll(&(struct pollfd){ht_engine_descriptor(engine), POLLIN, 0}, 1, 0), 0);
    ht_engine_free(engine);
}

static void work_stops_once_a_result_is_too_large(void **state) {
    ht_engine *engine = start(state, 1);
    char *text = repeated("Paris\n\n", 100000);
    ht_record record = {.parts = &(ht_string){text, strlen(text)}, .part_count = 1, .max_result_bytes = 1000};
    ht_error error;
    assert_null(ht_engine_tag(engine, &record, &error));
    assert_int_equal(error.status, HT_ERROR_TOO_LARGE);
    assert_in_range(ht_engine_measure(engine).sentences, 100, 10000);
    free(text);
    ht_engine_free(engine);
}

static void a_long_record_delays_only_its_lane_and_can_be_cancelled(void **state) {
    ht_engine *engine = start(state, 1);
    char *text = repeated("Paris\n\n", 2000000);
    submit_text(engine, 1, text, NULL);
    submit_text(engine, 1, "Ada", NULL);
    submit_text(engine, 2, "Ada", NULL);
    ht_result *result = next_result(engine);
    assert_int_equal(result->lane, 2);
    ht_result_free(result);

    ht_engine_cancel(engine, 1);
    submit_text(engine, 1, "Ada", text);
    for (size_t i = 0; i < 3; i++) {
        result = next_result(engine);
        assert_int_equal(result->error.status, result->context ? HT_OK : HT_ERROR_CANCELLED);
        ht_result_free(result);
    }
    assert_int_equal(ht_engine_measure(engine).pending, 0);

    /* Freed with work inside, which the leak checker watches. */
    submit_text(engine, 1, text, NULL);
    submit_text(engine, 2, "Ada", NULL);
    ht_engine_free(engine);
    free(text);
}

enum { CALLERS = 4, CALLS = 200 };

static void *call_often(void *engine) {
    bool right = true;
    for (size_t i = 0; i < CALLS; i++) {
        const char *text = i % 2 ? "Paris" : "Ada.\n\nParis.\n\nAda.";
        ht_result *result = tag_text(engine, text, NULL);
        right = right && result && result->entity_count == (i % 2 ? 1 : 3);
        ht_result_free(result);
        ht_engine_cancel(engine, 0); /* These calls are on no lane that has a number. */
    }
    return right ? engine : NULL;
}

static void threads_share_an_engine(void **state) {
    ht_engine *engine = start(state, 3);
    pthread_t callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        assert_int_equal(pthread_create(&callers[i], NULL, call_often, engine), 0);
    }
    for (size_t i = 0; i < CALLERS; i++) {
        void *right = NULL;
        pthread_join(callers[i], &right);
        assert_non_null(right);
    }
    assert_int_equal(ht_engine_measure(engine).records, CALLERS * CALLS);
    ht_engine_free(engine);
}

static void options_filter_and_are_checked(void **state) {
    ht_error error;
    ht_engine_options options = {.device = "cpu", .types = (const char *[]){"LOC", "ORG"}, .type_count = 1};
    ht_engine *engine = ht_engine_new(*state, &options, NULL);
    ht_result *result = tag_text(engine, "Ada in Paris", NULL);
    assert_int_equal(result->entity_count, 1);
    assert_string_equal(result->entities[0].type, "LOC");
    ht_result_free(result);
    ht_engine_free(engine);

    options.type_count = 2;
    assert_null(ht_engine_new(*state, &options, &error));
    assert_non_null(strstr(error.message, "no type \"ORG\"; its types are PER, LOC"));
    assert_null(ht_engine_new(*state, &(ht_engine_options){.decoder = HT_DECODER_HIT}, &error));
    assert_int_equal(error.status, HT_ERROR_USAGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_count_in_the_unit_asked_for),
        cmocka_unit_test(tokens_are_counted_as_they_were_sent),
        cmocka_unit_test(windows_neither_cut_nor_double_an_entity),
        cmocka_unit_test(a_bad_record_fails_alone),
        cmocka_unit_test(work_stops_once_a_result_is_too_large),
        cmocka_unit_test(a_long_record_delays_only_its_lane_and_can_be_cancelled),
        cmocka_unit_test(threads_share_an_engine),
        cmocka_unit_test(options_filter_and_are_checked),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
