/* WordPiece, as in BERT: a word is its longest piece, then the longest that continues it, and so on. */
#ifndef HT_ENGINE_TOKENIZERS_WORDPIECE_H
#define HT_ENGINE_TOKENIZERS_WORDPIECE_H

#include "engine/tokenizers/vocabulary.h"

/* Reads the content of a vocab.txt: one piece a line, whose id is its line, from 0. */
ht_vocabulary *ht_wordpiece_read(ht_string file, ht_error *error);

/* Writes a word's pieces, at most one for each character, and returns how many. 0: the vocabulary cannot spell it. */
size_t ht_wordpiece_split(const ht_vocabulary *vocabulary, ht_string word, int32_t *pieces);

#endif
