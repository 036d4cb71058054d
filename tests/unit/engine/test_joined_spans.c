#include "engine/entities/joined_spans.h"

#include "tests/unit/test.h"

#include <stdlib.h>

enum { MOST = 24, BYTES = 12 };

static const char *const TYPES[] = {"ORG", "LOC"};

static bool is_joined(const ht_span *span, const ht_span *all, size_t count) {
    for (const ht_span *left = all; left < all + count; left++) {
        for (const ht_span *right = all; right < all + count; right++) {
            if (left->type == span->type && right->type == span->type && left->bytes.start == span->bytes.start &&
                right->bytes.end == span->bytes.end && right->bytes.start > left->bytes.end + 1) {
                return span->drop_if_joined;
            }
        }
    }
    return false;
}

static bool holds(const ht_spans *spans, uint32_t sentence) {
    for (size_t i = 0; i < spans->count; i++) {
        if (spans->items[i].sentence == sentence) {
            return true;
        }
    }
    return false;
}

static void exactly_the_joined_spans_go(void **state) {
    (void)state;
    size_t dropped = 0;
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        ht_span all[MOST];
        size_t count = (size_t)random_between(&seed, 1, MOST);
        size_t first = (size_t)random_between(&seed, 0, 1);
        ht_spans spans = {0};
        for (size_t i = 0; i < count; i++) {
            int start = random_between(&seed, 0, BYTES - 1);
            ht_range bytes = {(uint32_t)start, (uint32_t)random_between(&seed, start + 1, BYTES)};
            all[i] = (ht_span){.bytes = bytes, .type = TYPES[random_between(&seed, 0, 1)], .sentence = (uint32_t)i};
            all[i].drop_if_joined = random_between(&seed, 0, 3) > 0;
            assert_true(ht_array_push(&spans, all[i]));
        }
        assert_true(ht_drop_joined_spans(&spans, first));
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(holds(&spans, (uint32_t)i), i < first || !is_joined(&all[i], all + first, count - first));
        }
        dropped += count - spans.count;
        free(spans.items);
    }
    assert_true(dropped > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(exactly_the_joined_spans_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
