#include "worker/kafka/session/fail_fast.h"

#include "tests/unit/test.h"

static fail_fast after_failures(int count) {
    fail_fast sample = {0};
    for (int i = 0; i < count; i++) {
        assert_true(fail_fast_sample(&sample));
        fail_fast_note_failure(&sample, REJECT_MISSING_FIELD, i ? "later" : "first");
    }
    return sample;
}

static void a_hundred_alike_trip_it(void **state) {
    (void)state;
    assert_int_equal(after_failures(FAIL_FAST_SAMPLE - 1).state, FAIL_FAST_SAMPLING);
    fail_fast sample = after_failures(FAIL_FAST_SAMPLE);
    fail_fast_note_end(&sample);
    assert_int_equal(sample.state, FAIL_FAST_TRIPPED);
    assert_string_equal(sample.first.message, "first");
    assert_false(fail_fast_sample(&sample));
}

static void one_success_or_another_kind_passes_it(void **state) {
    (void)state;
    fail_fast mixed = after_failures(FAIL_FAST_SAMPLE - 1), lucky = mixed;
    assert_true(fail_fast_sample(&mixed) && fail_fast_sample(&lucky));
    fail_fast_note_failure(&mixed, REJECT_INVALID_JSON, "");
    fail_fast_note_success(&lucky);
    assert_int_equal(mixed.state, FAIL_FAST_PASSED);
    assert_int_equal(lucky.state, FAIL_FAST_PASSED);
}

static void a_forgotten_record_frees_its_place(void **state) {
    (void)state;
    fail_fast sample = after_failures(FAIL_FAST_SAMPLE - 1);
    assert_true(fail_fast_sample(&sample));
    assert_false(fail_fast_sample(&sample));
    fail_fast_forget(&sample);
    assert_true(fail_fast_sample(&sample));
}

static void the_end_lets_a_few_through_but_only_once_all_are_known(void **state) {
    (void)state;
    fail_fast sample = after_failures(3);
    assert_true(fail_fast_sample(&sample));
    fail_fast_note_end(&sample);
    assert_int_equal(sample.state, FAIL_FAST_SAMPLING);
    fail_fast_forget(&sample);
    fail_fast_note_end(&sample);
    assert_int_equal(sample.state, FAIL_FAST_PASSED);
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
