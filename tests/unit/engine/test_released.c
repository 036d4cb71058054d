/* A program that was built on release 0.1.0, against today's library. */
#include "tests/unit/engine/layouts.h"
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/test.h"

#include <dlfcn.h>
#include <string.h>

#ifdef HT_VERSION_NUMBER
#error "This file must be built on the header of release 0.1.0."
#endif

static void layouts_and_constants_are_as_released(void **state) {
    (void)state;
    for (size_t i = 0; RELEASED_LAYOUTS[i].name; i++) {
        if (RELEASED_LAYOUTS[i].offset_or_value != TODAYS_LAYOUTS[i].offset_or_value ||
            RELEASED_LAYOUTS[i].size != TODAYS_LAYOUTS[i].size) {
            fail_msg("%s has changed", RELEASED_LAYOUTS[i].name);
        }
    }
}

/* clang-format off */
#define SYMBOL(function) {#function, (void *)(function)}
/* clang-format on */

static void released_symbols_have_the_first_version(void **state) {
    (void)state;
    const struct {
        const char *name;
        void *address;
    } symbols[] = {
        SYMBOL(ht_version),           SYMBOL(ht_model_open),        SYMBOL(ht_model_free),
        SYMBOL(ht_model_describe),    SYMBOL(ht_model_set_base),    SYMBOL(ht_model_id),
        SYMBOL(ht_result_free),       SYMBOL(ht_looks_like_markup), SYMBOL(ht_engine_new),
        SYMBOL(ht_engine_free),       SYMBOL(ht_engine_describe),   SYMBOL(ht_engine_measure),
        SYMBOL(ht_engine_tag),        SYMBOL(ht_engine_submit),     SYMBOL(ht_engine_poll),
        SYMBOL(ht_engine_descriptor), SYMBOL(ht_engine_cancel),     SYMBOL(ht_describe_backends),
    };
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        assert_ptr_equal(dlvsym(RTLD_DEFAULT, symbols[i].name, "HEADTAIL_0.1"), symbols[i].address);
    }
    assert_null(dlvsym(RTLD_DEFAULT, "ht_engine_new_with", "HEADTAIL_0.1"));
    assert_non_null(dlvsym(RTLD_DEFAULT, "ht_engine_new_with", "HEADTAIL_0.2"));
}

static void it_tags_and_counts_as_before(void **state) {
    assert_int_equal(ht_model_describe(*state)->type_count, 2);
    ht_engine *engine = ht_engine_new(*state, &(ht_engine_options){.device = "cpu", .threads = 1}, NULL);
    assert_string_equal(ht_engine_describe(engine)->model, ht_model_id(*state, NULL));
    for (uint64_t round = 1; round <= 2; round++) {
        submit_text(engine, 7, "Ada Lovelace.\n\nIn Paris.", engine);
        ht_result *result = next_result(engine);
        assert_true(result->context == engine && result->lane == 7 && result->error.status == HT_OK);
        assert_true(result->entity_count == 2 && result->sentence_count == 2);
        const ht_entity *place = &result->entities[1];
        assert_string_equal(place->type, "LOC");
        assert_true(place->start == 18 && place->end == 23 && place->sentence == 1 && place->parent == -1);
        ht_result_free(result);

        /* Such a program may take `batches` for progress, so a repeated record must move it too. */
        ht_engine_stats stats = ht_engine_measure(engine);
        assert_true(stats.records == round && stats.sentences == 2 * round && stats.pieces == 10 * round);
        assert_true(stats.batches == round && stats.pending == 0);
    }
    ht_engine_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_and_constants_are_as_released),
        cmocka_unit_test(released_symbols_have_the_first_version),
        cmocka_unit_test(it_tags_and_counts_as_before),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
