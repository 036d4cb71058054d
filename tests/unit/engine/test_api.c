/* The library as its header promises it. */
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/test.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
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

static void the_header_and_the_library_have_one_version(void **state) {
    (void)state;
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", HT_VERSION_NUMBER / 10000, HT_VERSION_NUMBER / 100 % 100,
             HT_VERSION_NUMBER % 100);
    assert_string_equal(ht_version(), version);
}

static void accessors_end_with_null(void **state) {
    ht_engine *engine = start(state, 1);
    ht_record record = {.parts = &(ht_string)TEXT("Ada in Paris"), .part_count = 1, .trace = true};
    ht_record_options options = {.size = sizeof options, .skip = (const char *[]){"nav"}, .skip_count = 1};
    ht_result *result = ht_engine_tag_with(engine, &record, &options, NULL);
    assert_text(ht_result_entity(result, 1)->text, "Paris");
    assert_null(ht_result_entity(result, 2));
    assert_int_equal(ht_result_sentence(result, 0)->end, 12);
    assert_null(ht_result_sentence(result, 1));
    assert_string_equal(ht_result_trace(result, 0)->type, "B-LOC");
    assert_null(ht_result_trace(result, result->trace_count));
    ht_result_free(result);
    ht_engine_free(engine);
}

static void sized_structs_may_be_older_or_newer_than_the_library(void **state) {
    ht_error error;
    assert_null(ht_engine_new_with(*state, &(ht_engine_config){0}, &error));
    assert_non_null(strstr(error.message, "sizeof(ht_engine_config)"));

    struct {
        ht_engine_config known;
        size_t unknown;
    } newer = {{.size = sizeof newer}, 1};
    assert_null(ht_engine_new_with(*state, &newer.known, &error));
    assert_non_null(strstr(error.message, "newer libheadtail"));
    newer.unknown = 0;
    ht_engine *engine = ht_engine_new_with(*state, &newer.known, NULL);
    assert_non_null(engine);

    /* What lies past an older caller's size is not its own, and would crash if it were read. */
    ht_record_options older = {.size = offsetof(ht_record_options, skip), .skip = NULL, .skip_count = 1};
    ht_record record = {.parts = &(ht_string)TEXT("Paris"), .part_count = 1};
    assert_true(ht_engine_submit_with(engine, 0, &record, &older, NULL));
    ht_result_free(next_result(engine));

    ht_engine_metrics few = {.size = offsetof(ht_engine_metrics, sentences), .sentences = 77};
    ht_engine_read_metrics(engine, &few);
    assert_true(few.size == offsetof(ht_engine_metrics, sentences) && few.records == 1 && few.sentences == 77);
    struct {
        ht_engine_metrics known;
        uint64_t unknown;
    } many = {{.size = sizeof many}, 77};
    ht_engine_read_metrics(engine, &many.known);
    assert_true(many.known.sentences == 1 && many.known.nan_batches == 0 && many.unknown == 0);
    ht_engine_free(engine);
}

static ht_model *open_nested_model(void) {
    ht_model *model = ht_model_open(HEADTAIL_SOURCE_DIR "/tests/fixtures/0.1.0/model", NULL);
    assert_non_null(model);
    return model;
}

static void outermost_drops_what_lies_in_another_entity(void **state) {
    (void)state;
    ht_model *model = open_nested_model();
    for (size_t outermost = 0; outermost <= 1; outermost++) {
        ht_engine_config config = {.size = sizeof config, .options.threads = 1, .outermost = outermost};
        ht_engine *engine = ht_engine_new_with(model, &config, NULL);
        ht_record record = {.parts = &(ht_string)TEXT("The IL-2 gene is active in T cells."), .part_count = 1};
        ht_result *result = ht_engine_tag(engine, &record, NULL);
        assert_int_equal(result->entity_count, 3 - outermost);
        assert_text(ht_result_entity(result, 0)->text, "IL-2 gene");
        assert_text(ht_result_entity(result, 1)->text, outermost ? "T cells" : "IL-2");
        ht_result_free(result);

        /* Entities that are dropped do not count towards the limit. */
        record.max_result_bytes = 2 * strlen("IL-2 gene"
                                             "T cells");
        result = ht_engine_tag(engine, &record, NULL);
        assert_int_equal(result != NULL, outermost);
        ht_result_free(result);
        ht_engine_free(engine);
    }
    ht_model_free(model);
}

static void a_threshold_gives_another_hash(void **state) {
    (void)state;
    ht_model *model = open_nested_model();
    ht_engine *engine = ht_engine_new(model, &(ht_engine_options){.threads = 1, .threshold = 0.5F}, NULL);
    assert_string_equal(strchr(ht_model_id(model, NULL), '@'), "@ec87c57f");
    /* printf 'ec87c57f threshold 3f000000' | sha256sum */
    assert_string_equal(strchr(ht_engine_describe(engine)->model, '@'), "@11b3ce58");
    ht_engine_free(engine);
    ht_model_free(model);
}

static void *start_engine(void *model) {
    return ht_engine_new(model, &(ht_engine_options){.device = "cpu", .threads = 1}, NULL);
}

static void threads_start_engines_on_one_model(void **state) {
    (void)state;
    ht_model *model = open_nested_model();
    pthread_t callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        assert_int_equal(pthread_create(&callers[i], NULL, start_engine, model), 0);
    }
    for (size_t i = 0; i < CALLERS; i++) {
        void *engine = NULL;
        pthread_join(callers[i], &engine);
        assert_ptr_equal(ht_engine_describe(engine)->model, ht_model_id(model, NULL));
        ht_engine_free(engine);
    }
    ht_model_free(model);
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
        cmocka_unit_test(the_header_and_the_library_have_one_version),
        cmocka_unit_test(accessors_end_with_null),
        cmocka_unit_test(sized_structs_may_be_older_or_newer_than_the_library),
        cmocka_unit_test(outermost_drops_what_lies_in_another_entity),
        cmocka_unit_test(a_threshold_gives_another_hash),
        cmocka_unit_test(threads_start_engines_on_one_model),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
