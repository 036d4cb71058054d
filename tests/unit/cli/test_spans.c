/* Sets of spans against their definitions, on seeded random sets. */
#include <stdlib.h>

#include "tests/unit/test.h"
#include "worker/eval/spans.h"

enum { ROUNDS = 2000, MOST = 12 };

static span_set random_set(uint64_t *seed) {
    span_set set = {0};
    for (int count = random_between(seed, 0, MOST); count > 0; count--) {
        span next = {.field = random_between(seed, 0, 1), .start = random_between(seed, 0, 6)};
        next.end = next.start + random_between(seed, 1, 4);
        next.type = random_between(seed, 0, 1);
        next.score = (random_float(seed) + 1) / 2;
        assert_true(array_push(&set, next));
    }
    spans_tidy(&set);
    return set;
}

static bool contains(span a, span b) {
    return a.field == b.field && a.start <= b.start && b.end <= a.end;
}

static bool crosses(span a, span b) {
    return a.field == b.field && a.start < b.end && b.start < a.end && !contains(a, b) && !contains(b, a);
}

static void nesting_is_as_defined(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        span_set set = random_set(&seed);
        for (size_t i = 0; i < set.count; i++) {
            unsigned expected = 0;
            for (size_t j = 0; j < set.count; j++) {
                const bool holds = contains(set.items[i], set.items[j]), held = contains(set.items[j], set.items[i]);
                expected |= i == j ? 0 : holds && held ? SPAN_TWIN : holds ? SPAN_OUTER : held ? SPAN_INNER : 0;
                assert_false(i != j && holds && held && set.items[i].type == set.items[j].type);
            }
            assert_int_equal(set.items[i].nesting, expected);
        }
        free(set.items);
    }
}

static void a_span_goes_only_if_it_crosses_a_better_one_that_stays(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        span_set all = random_set(&seed), kept = {0};
        assert_true(spans_project(&all, KEEP_START | KEEP_END | KEEP_TYPE, &kept));
        spans_drop_crossing(&kept);
        for (size_t i = 0; i < all.count; i++) {
            bool beaten = false;
            for (size_t j = 0; j < kept.count; j++) {
                beaten |= crosses(all.items[i], kept.items[j]) && kept.items[j].score >= all.items[i].score;
            }
            assert_int_equal(spans_hold(&kept, all.items[i]), !beaten);
        }
        free(all.items);
        free(kept.items);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nesting_is_as_defined),
                                       cmocka_unit_test(a_span_goes_only_if_it_crosses_a_better_one_that_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
