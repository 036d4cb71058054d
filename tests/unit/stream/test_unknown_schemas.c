#include "worker/kafka/consumer/unknown_schemas.h"

#include "tests/unit/test.h"

enum { RECORDS = 24, MOST = 4 };

static void only_a_long_run_at_the_end_waits_in_whatever_order_outcomes_come(void **state) {
    (void)state;
    uint64_t seed = 1;
    int waited = 0;
    for (int round = 0; round < 2000; round++) {
        bool unknown[RECORDS];
        int trailing = 0;
        for (int i = 0; i < RECORDS; i++) {
            unknown[i] = random_between(&seed, 0, 3) > 0;
            trailing = unknown[i] ? trailing + 1 : 0;
        }
        unknown_schema_run run = {0};
        for (int i = 0; i < RECORDS; i++) {
            assert_int_equal(unknown_schemas_add(&run), i);
        }
        /* Seven and RECORDS have no common factor. */
        for (int i = 0, first = random_between(&seed, 0, RECORDS - 1); i < RECORDS; i++) {
            const int number = (first + 7 * i) % RECORDS;
            if (!unknown[number]) {
                unknown_schemas_note_readable(&run, (uint64_t)number);
            } else if (trailing > MOST && number >= RECORDS - trailing) {
                assert_true(unknown_schemas_must_wait(&run, (uint64_t)number, MOST)); /* As its own outcome comes. */
            }
        }
        for (int i = 0; i < RECORDS; i++) {
            assert_int_equal(unknown_schemas_must_wait(&run, (uint64_t)i, MOST),
                             trailing > MOST && i >= RECORDS - trailing);
            assert_false(unknown_schemas_must_wait(&run, (uint64_t)i, 0));
        }
        waited += trailing > MOST;
    }
    assert_in_range(waited, 200, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_long_run_at_the_end_waits_in_whatever_order_outcomes_come)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
