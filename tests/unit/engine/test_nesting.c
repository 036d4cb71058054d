/* ht_nest against the rules as the manual words them, by brute force. */
#include "engine/entities/nesting.h"
#include "tests/unit/test.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SPANS = 24 };

static const char *const TYPES[] = {"DNA", "RNA", "protein"};

static uint32_t length_of(const ht_span *span) {
    return span->bytes.end - span->bytes.start;
}

static bool contains(const ht_span *outer, const ht_span *inner) {
    return outer->bytes.start <= inner->bytes.start && inner->bytes.end <= outer->bytes.end;
}

static bool rivals(const ht_span *a, const ht_span *b) {
    bool overlap = a->bytes.start < b->bytes.end && b->bytes.start < a->bytes.end;
    return (overlap && !contains(a, b) && !contains(b, a)) || (contains(a, b) && contains(b, a) && a->type == b->type);
}

static int by_falling_score(const void *a, const void *b) {
    return ((const ht_span *)a)->score > ((const ht_span *)b)->score ? -1 : 1;
}

static size_t keep_greedily(ht_span *spans, size_t count) {
    qsort(spans, count, sizeof *spans, by_falling_score);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool beaten = false;
        for (size_t k = 0; k < kept; k++) {
            beaten = beaten || rivals(&spans[k], &spans[i]);
        }
        if (!beaten) {
            spans[kept++] = spans[i];
        }
    }
    return kept;
}

static int32_t parent_of(const ht_spans *spans, const ht_span *span) {
    int32_t parent = -1;
    for (size_t i = 0; i < spans->count; i++) {
        const ht_span *other = &spans->items[i];
        if (contains(other, span) && length_of(other) > length_of(span) &&
            (parent < 0 || length_of(other) < length_of(&spans->items[parent]))) {
            parent = (int32_t)i;
        }
    }
    return parent;
}

static bool in_order(const ht_span *a, const ht_span *b) {
    return a->bytes.start != b->bytes.start ? a->bytes.start < b->bytes.start
           : length_of(a) != length_of(b)   ? length_of(a) > length_of(b)
                                            : a->score > b->score;
}

static void random_spans_follow_the_rules(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (int round = 0; round < 20000; round++) {
        ht_span items[MOST_SPANS];
        ht_span expected[MOST_SPANS];
        ht_spans spans = {items, (size_t)random_between(&seed, 0, MOST_SPANS), MOST_SPANS};
        for (size_t i = 0; i < spans.count; i++) {
            uint32_t start = (uint32_t)random_between(&seed, 0, round % 60);
            expected[i] = items[i] = (ht_span){
                .bytes = {start, start + (uint32_t)random_between(&seed, 1, 8)},
                .type = TYPES[random_between(&seed, 0, 2)],
                .score = (float)(random_between(&seed, 0, 99) * MOST_SPANS) + (float)i, /* All different. */
            };
        }
        size_t kept = keep_greedily(expected, spans.count);
        assert_true(ht_nest(&spans));
        assert_int_equal(spans.count, kept);
        for (size_t i = 0; i < kept; i++) {
            size_t matches = 0;
            for (size_t k = 0; k < kept; k++) {
                matches += items[k].score == expected[i].score;
            }
            assert_int_equal(matches, 1);
            assert_true(i == 0 || in_order(&items[i - 1], &items[i]));
            assert_true(items[i].parent == parent_of(&spans, &items[i]));
            assert_int_equal(items[i].depth, items[i].parent < 0 ? 0 : items[items[i].parent].depth + 1);
        }
    }
}

static void ties_go_to_the_earlier_span_and_the_earlier_type(void **state) {
    (void)state;
    ht_span items[] = {
        {.bytes = {2, 6}, .type = TYPES[0]}, {.bytes = {0, 4}, .type = TYPES[1]}, {.bytes = {0, 4}, .type = TYPES[0]}};
    ht_spans spans = {items, 3, 3};
    assert_true(ht_nest(&spans));
    assert_int_equal(spans.count, 2);
    assert_true(items[0].type == TYPES[0] && items[1].type == TYPES[1] && items[0].bytes.start == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_spans_follow_the_rules),
        cmocka_unit_test(ties_go_to_the_earlier_span_and_the_earlier_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
