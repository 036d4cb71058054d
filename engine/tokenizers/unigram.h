/* SentencePiece's Unigram, as in XLM-R: of all the ways to spell a word, the one whose pieces are most probable. */
#ifndef HT_ENGINE_TOKENIZERS_UNIGRAM_H
#define HT_ENGINE_TOKENIZERS_UNIGRAM_H

#include "engine/tokenizers/vocabulary.h"

typedef struct {
    const ht_vocabulary *vocabulary; /* The pieces that start a word are those with "▁". */
    double *scores;                  /* (pieces): log probabilities */
    double lowest_score;
    int32_t unknown;
} ht_unigram;

/* Writes the pieces of a word of at most HT_NORMALIZED_WORD_BYTES, at most one for each byte and one for the space, and
 * returns how many. */
size_t ht_unigram_split(const ht_unigram *unigram, ht_string word, bool after_space, int32_t *pieces);

#endif
