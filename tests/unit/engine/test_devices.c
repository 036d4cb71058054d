/* Choosing a device, and what the engine does when one misbehaves. */
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/test.h"

#include <stdlib.h>
#include <string.h>

static ht_engine *start_with(void **state, const char *device, const char *fault, ht_error *error) {
    setenv("HT_TEST_FAULT", fault, 1);
    return ht_engine_new(*state, &(ht_engine_options){.device = device, .module = FAULTY_MODULE}, error);
}

static void assert_refused(const ht_engine *engine, const ht_error *error, ht_status status, const char *words) {
    assert_null(engine);
    assert_int_equal(error->status, status);
    assert_non_null(strstr(error->message, words));
}

/* Many at once, so that batches hold several. */
static void assert_tags_well(ht_engine *engine) {
    enum { RECORDS = 200, MOST_SENTENCES = 9 };
    assert_non_null(engine);
    static size_t sentences[RECORDS];
    for (size_t i = 0; i < RECORDS; i++) {
        sentences[i] = i % MOST_SENTENCES;
        char *text = repeated("Ada Lovelace saw Paris.\n\n", sentences[i]);
        submit_text(engine, i % 3, text, &sentences[i]);
        free(text);
    }
    for (size_t i = 0; i < RECORDS; i++) {
        ht_result *result = next_result(engine);
        assert_int_equal(result->error.status, HT_OK);
        assert_int_equal(result->entity_count, 2 * *(size_t *)result->context);
        for (size_t e = 0; e < result->entity_count; e++) {
            assert_int_equal(result->entities[e].start, e / 2 * 25 + e % 2 * 17);
        }
        ht_result_free(result);
    }
    ht_engine_free(engine);
}

static void auto_takes_a_gpu_that_agrees(void **state) {
    ht_engine *engine = start_with(state, "auto", "", NULL);
    assert_true(ht_engine_describe(engine)->gpu);
    assert_tags_well(engine);
}

static void a_gpu_that_disagrees_is_refused(void **state) {
    ht_error error;
    assert_refused(start_with(state, "cuda", "wrong", &error), &error, HT_ERROR_DEVICE, "disagrees with the CPU");
    ht_engine *engine = start_with(state, "auto", "wrong", NULL);
    assert_false(ht_engine_describe(engine)->gpu);
    assert_non_null(strstr(ht_engine_describe(engine)->reason, "disagrees with the CPU"));
    assert_tags_well(engine);
}

static void little_memory_shrinks_the_batch(void **state) {
    ht_engine *engine = start_with(state, "cuda", "little memory", NULL);
    assert_int_equal(ht_engine_describe(engine)->batch_pieces, 64);
    assert_tags_well(engine);
    ht_error error;
    assert_refused(start_with(state, "cuda", "no memory", &error), &error, HT_ERROR_MEMORY, "is full");
}

static void what_is_missing_is_named(void **state) {
    ht_error error;
    assert_refused(start_with(state, "cuda", "abi", &error), &error, HT_ERROR_DEVICE, "this version");
    assert_refused(start_with(state, "cuda:x", "", &error), &error, HT_ERROR_USAGE, "cuda:x");
    ht_engine_options options = {.device = "cuda", .module = "/nowhere.so"};
    assert_refused(ht_engine_new(*state, &options, &error), &error, HT_ERROR_DEVICE, "/nowhere.so");
}

static uint64_t nan_batches_after_one_record(ht_engine *engine) {
    ht_result_free(tag_text(engine, "Ada.\n\nParis.", NULL));
    ht_engine_metrics metrics = {.size = sizeof metrics};
    ht_engine_read_metrics(engine, &metrics);
    return metrics.nan_batches;
}

static void a_batch_that_overflows_is_split(void **state) {
    ht_engine *engine = start_with(state, "cpu", "overflow", NULL);
    assert_int_equal(nan_batches_after_one_record(engine), 0);
    assert_tags_well(engine);
}

static void a_nan_is_run_again_in_fp32(void **state) {
    ht_engine *engine = start_with(state, "cpu", "nan", NULL);
    assert_int_equal(nan_batches_after_one_record(engine), 1);
    assert_tags_well(engine);
}

static void a_device_that_has_failed_stays_failed(void **state) {
    ht_engine *engine = start_with(state, "cpu", "dies", NULL);
    char *text = repeated("Ada ", 25);
    const char *const texts[] = {text, "Paris"};
    for (size_t i = 0; i < 2; i++) {
        ht_error error;
        assert_null(tag_text(engine, texts[i], &error));
        assert_int_equal(error.status, HT_ERROR_DEVICE);
        assert_non_null(strstr(error.message, "fell off its bus"));
    }
    free(text);
    ht_engine_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_takes_a_gpu_that_agrees),          cmocka_unit_test(a_gpu_that_disagrees_is_refused),
        cmocka_unit_test(little_memory_shrinks_the_batch),       cmocka_unit_test(what_is_missing_is_named),
        cmocka_unit_test(a_batch_that_overflows_is_split),       cmocka_unit_test(a_nan_is_run_again_in_fp32),
        cmocka_unit_test(a_device_that_has_failed_stays_failed),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
