/* WordPiece: the pieces of vocab.txt, and the longest-match rule that spells a word with them. */
#ifndef HT_ENGINE_TOKENIZERS_WORDPIECE_H
#define HT_ENGINE_TOKENIZERS_WORDPIECE_H

#include "engine/text/utf8.h"

/* BERT reads a longer word as [UNK]. */
enum { HT_WORD_MAX_CHARACTERS = 100, HT_WORD_MAX_BYTES = HT_WORD_MAX_CHARACTERS * HT_UTF8_MAX_BYTES };

typedef struct ht_vocabulary ht_vocabulary;

/* One piece a line; its id is its line, from 0. The file is copied. */
ht_vocabulary *ht_vocabulary_new(ht_string file, ht_error *error);
void ht_vocabulary_free(ht_vocabulary *vocabulary);

int32_t ht_vocabulary_size(const ht_vocabulary *vocabulary);

/* The id of the piece that is this whole word, or -1. */
int32_t ht_vocabulary_find(const ht_vocabulary *vocabulary, ht_string word);

/* Writes the pieces of a word of at most HT_WORD_MAX_BYTES, at most one for each character, and returns how many.
 * 0: the vocabulary cannot spell it. */
size_t ht_vocabulary_split(const ht_vocabulary *vocabulary, ht_string word, int32_t *pieces);

#endif
