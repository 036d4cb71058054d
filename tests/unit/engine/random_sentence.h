#ifndef HT_TESTS_UNIT_ENGINE_RANDOM_SENTENCE_H
#define HT_TESTS_UNIT_ENGINE_RANDOM_SENTENCE_H

#include "engine/tokenizers/tokenizer.h"
#include "tests/unit/test.h"

#include <stdlib.h>

/* Every piece of word w has the id w. */
static inline ht_words random_sentence(uint64_t *seed, int most_words, int most_pieces) {
    ht_words sentence = {0};
    for (int w = 0, words = random_between(seed, 1, most_words); w < words; w++) {
        uint32_t pieces = (uint32_t)random_between(seed, 1, most_pieces);
        ht_word word = {{(uint32_t)w, (uint32_t)w + 1}, (uint32_t)sentence.pieces.count, pieces};
        assert_true(ht_array_push(&sentence.words, word));
        while (pieces-- > 0) {
            assert_true(ht_array_push(&sentence.pieces, w));
        }
    }
    return sentence;
}

static inline void free_sentence(ht_words *sentence) {
    free(sentence->words.items);
    free(sentence->pieces.items);
}

#endif
