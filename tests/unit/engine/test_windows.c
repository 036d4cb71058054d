#include "engine/batch/windows.h"
#include "tests/unit/engine/random_sentence.h"

static void every_word_is_owned_once_by_a_window_that_fits(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        ht_words sentence = random_sentence(&seed, 300, round % 2 ? 3 : 100);
        uint32_t limit = (uint32_t)random_between(&seed, 8, 512);
        for (uint32_t next = 0; next < sentence.words.count;) {
            ht_window window = ht_window_at(&sentence, next, limit);
            assert_true(window.start <= next && window.owned_start == next && next < window.owned_end);
            assert_true(window.owned_end <= window.end && window.end <= sentence.words.count);
            assert_in_range(window.pieces, 3, limit);
            uint32_t pieces = 2;
            for (uint32_t w = window.start; w < window.end; w++) {
                pieces += sentence.words.items[w].piece_count;
            }
            assert_true(pieces == window.pieces || window.end - window.start == 1);
            assert_true(sentence.pieces.count + 2 > limit || window.owned_end == sentence.words.count);
            next = window.owned_end;
        }
        free_sentence(&sentence);
    }
}

static void owned_words_have_context_and_the_overlap_costs_under_double(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 50; round++) {
        ht_words sentence = random_sentence(&seed, 5000, 1);
        size_t total = 0;
        for (uint32_t next = 0; next < sentence.words.count;) {
            ht_window window = ht_window_at(&sentence, next, 512);
            assert_true(window.start == 0 || next - window.start >= 10);
            assert_true(window.end == sentence.words.count || window.end - window.owned_end >= 30);
            total += window.pieces - 2;
            next = window.owned_end;
        }
        assert_true(total < 2 * sentence.pieces.count);
        free_sentence(&sentence);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_word_is_owned_once_by_a_window_that_fits),
        cmocka_unit_test(owned_words_have_context_and_the_overlap_costs_under_double),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
