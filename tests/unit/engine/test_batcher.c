#include "engine/batch/batcher.h"
#include "tests/unit/engine/random_sentence.h"

static const ht_vocabulary_info VOCABULARY = {.cls = -1, .sep = -2};

static void assert_packed(const ht_batch *batch, const ht_batch_entry *entries) {
    int32_t piece = 0;
    int32_t word = 0;
    for (int s = 0; s < batch->sentences; s++) {
        assert_true(batch->sentence_pieces[s] == piece && batch->sentence_words[s] == word);
        assert_true(batch->piece_ids[piece++] == VOCABULARY.cls);
        for (uint32_t w = entries[s].window.start; w < entries[s].window.end; w++, word++) {
            assert_true(batch->word_first_piece[word] == piece && batch->word_piece_count[word] > 0);
            for (int32_t i = 0; i < batch->word_piece_count[word]; i++) {
                assert_int_equal(batch->piece_ids[piece++], w);
            }
        }
        assert_true(batch->piece_ids[piece++] == VOCABULARY.sep);
    }
    assert_true(batch->pieces == piece && batch->sentence_pieces[batch->sentences] == piece);
    assert_true(batch->words == word && batch->sentence_words[batch->sentences] == word);
}

static void batches_and_their_slices_are_packed_without_padding(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        int limit = random_between(&seed, 8, 64);
        int capacity = random_between(&seed, limit, 300);
        ht_batcher *whole = ht_batcher_new(capacity, VOCABULARY);
        ht_batcher *part = ht_batcher_new(capacity, VOCABULARY);
        for (bool fits = true; fits;) {
            ht_words sentence = random_sentence(&seed, 1 + round % 40, 1 + round % 11);
            uint32_t first = (uint32_t)random_between(&seed, 0, (int)sentence.words.count - 1);
            ht_batch_entry entry = {.window = ht_window_at(&sentence, first, (uint32_t)limit)};
            bool has_room = whole->batch.pieces + (int)entry.window.pieces <= capacity;
            fits = ht_batcher_add(whole, &sentence, entry);
            assert_int_equal(fits, has_room);
            free_sentence(&sentence);
        }
        assert_packed(&whole->batch, whole->entries);
        int first = random_between(&seed, 0, whole->batch.sentences - 1);
        ht_batcher_slice(part, whole, first, random_between(&seed, first + 1, whole->batch.sentences));
        assert_packed(&part->batch, whole->entries + first);
        ht_batcher_free(whole);
        ht_batcher_free(part);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(batches_and_their_slices_are_packed_without_padding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
