#include "worker/kafka/session/fail_fast.h"

#include "tests/unit/test.h"

static guard after_failures(int count) {
    guard watch = {0};
    for (int i = 0; i < count; i++) {
        assert_true(guard_sample(&watch));
        guard_note_failure(&watch, REJECT_MISSING_FIELD, i ? "later" : "first");
    }
    return watch;
}

static void a_hundred_alike_trip_it(void **state) {
    (void)state;
    assert_int_equal(after_failures(GUARD_SAMPLE - 1).state, GUARD_WATCHING);
    guard watch = after_failures(GUARD_SAMPLE);
    guard_note_end(&watch);
    assert_int_equal(watch.state, GUARD_TRIPPED);
    assert_string_equal(watch.first.message, "first");
    assert_false(guard_sample(&watch));
}

static void one_success_or_another_kind_passes_it(void **state) {
    (void)state;
    guard mixed = after_failures(GUARD_SAMPLE - 1), lucky = mixed;
    assert_true(guard_sample(&mixed) && guard_sample(&lucky));
    guard_note_failure(&mixed, REJECT_INVALID_JSON, "");
    guard_note_success(&lucky);
    assert_int_equal(mixed.state, GUARD_PASSED);
    assert_int_equal(lucky.state, GUARD_PASSED);
}

static void a_forgotten_record_frees_its_place(void **state) {
    (void)state;
    guard watch = after_failures(GUARD_SAMPLE - 1);
    assert_true(guard_sample(&watch));
    assert_false(guard_sample(&watch));
    guard_forget(&watch);
    assert_true(guard_sample(&watch));
}

static void the_end_lets_a_few_through_but_only_once_all_are_known(void **state) {
    (void)state;
    guard watch = after_failures(3);
    assert_true(guard_sample(&watch));
    guard_note_end(&watch);
    assert_int_equal(watch.state, GUARD_WATCHING);
    guard_forget(&watch);
    guard_note_end(&watch);
    assert_int_equal(watch.state, GUARD_PASSED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_alike_trip_it),
        cmocka_unit_test(one_success_or_another_kind_passes_it),
        cmocka_unit_test(a_forgotten_record_frees_its_place),
        cmocka_unit_test(the_end_lets_a_few_through_but_only_once_all_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
