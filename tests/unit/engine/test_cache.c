/* The cache's table. test_repeats.c has the cache within an engine. */
#include "engine/schedule/cache.h"
#include "tests/unit/test.h"

#include <stdlib.h>

enum { KEYS = 40, KEY_VALUES = 3, CAPACITY = 4096 };

static ht_candidates found;

/* All keys have one hash. Key 2n is the start of key 2n + 1, and other keys differ only in their middle. */
static ht_cache_answer find(ht_cache *cache, int number, ht_cache_item **pending) {
    const int32_t key[KEY_VALUES] = {7, number / 2, 0};
    const ht_batch_entry entry = {.sentence = (uint32_t)number, .window = {.start = 5, .end = 6}};
    const ht_range word = {1, (uint32_t)number};
    const ht_cache_query query = {key, KEY_VALUES - 1 + number % 2, 12345, &entry, &word};
    return ht_cache_find(cache, &query, &found, pending);
}

static size_t free_waiters(ht_cache_waiters waiters, int number) {
    size_t count = 0;
    for (; !SLIST_EMPTY(&waiters); count++) {
        ht_cache_waiter *waiter = SLIST_FIRST(&waiters);
        SLIST_REMOVE_HEAD(&waiters, link);
        assert_int_equal(waiter->entry.sentence, number);
        assert_int_equal(waiter->word_bytes[0].end, number);
        free(waiter);
    }
    return count;
}

static size_t fill(ht_cache *cache, ht_cache_item *item, int number) {
    const ht_candidate candidates[] = {{.head = number}, {.head = number}};
    return free_waiters(ht_cache_fill(cache, item, candidates, (size_t)number % 3), number);
}

static void assert_found(int number) {
    assert_int_equal(found.count, number % 3);
    for (size_t i = 0; i < found.count; i++) {
        assert_int_equal(found.items[i].head, number);
    }
}

static void colliding_keys_keep_their_own_candidates_within_the_capacity(void **state) {
    (void)state;
    ht_cache *cache = ht_cache_new(CAPACITY);
    ht_cache_item *pending[KEYS] = {0};
    size_t waiting[KEYS] = {0};
    size_t answers[3] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 50000; step++) {
        int number = random_between(&seed, 0, KEYS - 1);
        int choice = random_between(&seed, 0, 3);
        if (pending[number] && choice > 0) {
            size_t served = choice == 1 ? free_waiters(ht_cache_abandon(cache, pending[number]), number)
                                        : fill(cache, pending[number], number);
            assert_int_equal(served, waiting[number]);
            pending[number] = NULL;
            waiting[number] = 0;
            continue;
        }
        ht_cache_item *item = NULL;
        ht_cache_answer answer = find(cache, number, &item);
        answers[answer]++;
        assert_int_not_equal(answer, pending[number] ? HT_CACHE_HIT : HT_CACHE_WAIT);
        if (answer == HT_CACHE_HIT) {
            assert_found(number);
        }
        waiting[number] += answer == HT_CACHE_WAIT;
        if (item) {
            assert_null(pending[number]);
            pending[number] = item;
        }
        assert_in_range(ht_cache_bytes(cache), 0, CAPACITY);
    }
    assert_true(answers[HT_CACHE_HIT] > 1000 && answers[HT_CACHE_WAIT] > 1000 && answers[HT_CACHE_MISS] > 1000);
    for (int number = 0; number < KEYS; number++) {
        if (pending[number]) {
            assert_int_equal(fill(cache, pending[number], number), waiting[number]);
        }
    }
    ht_cache_free(cache);
}

static void add(ht_cache *cache, int number) {
    ht_cache_item *item = NULL;
    assert_int_equal(find(cache, number, &item), HT_CACHE_MISS);
    assert_int_equal(fill(cache, item, number), 0);
}

static void the_least_recently_used_goes_first(void **state) {
    (void)state;
    ht_cache *cache = ht_cache_new(CAPACITY);
    ht_cache_item *item = NULL;
    add(cache, 1);
    for (int number = 2; number < 200; number++) {
        add(cache, number);
        assert_int_equal(find(cache, 1, &item), HT_CACHE_HIT);
    }
    assert_int_equal(find(cache, 198, &item), HT_CACHE_HIT);
    add(cache, 2);
    ht_cache_free(cache);
}

static void what_cannot_fit_is_run_and_evicts_nothing(void **state) {
    (void)state;
    ht_cache *cache = ht_cache_new(CAPACITY);
    add(cache, 1);
    size_t before = ht_cache_bytes(cache);
    ht_cache_item *item = NULL;
    find(cache, 2, &item);
    static const ht_candidate MANY[CAPACITY / sizeof(ht_candidate)];
    ht_cache_fill(cache, item, MANY, sizeof MANY / sizeof *MANY);
    assert_int_equal(ht_cache_bytes(cache), before);
    assert_int_equal(find(cache, 1, &item), HT_CACHE_HIT);

    /* Waiters take room too, so a record of one repeated sentence cannot grow the cache without bound. */
    assert_int_equal(find(cache, 2, &item), HT_CACHE_MISS);
    size_t waiting = 0;
    for (ht_cache_item *none = NULL; find(cache, 2, &none) == HT_CACHE_WAIT; waiting++) {
        assert_in_range(waiting, 0, CAPACITY / sizeof(ht_cache_waiter));
    }
    assert_int_equal(fill(cache, item, 2), waiting);
    ht_cache_free(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colliding_keys_keep_their_own_candidates_within_the_capacity),
        cmocka_unit_test(the_least_recently_used_goes_first),
        cmocka_unit_test(what_cannot_fit_is_run_and_evicts_nothing),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    free(found.items);
    return failed;
}
