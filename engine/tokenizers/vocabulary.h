/* A table from pieces to their ids. A piece either starts a word or continues one. The marks that say which ("##",
 * "Ġ", "▁") are not stored. */
#ifndef HT_ENGINE_TOKENIZERS_VOCABULARY_H
#define HT_ENGINE_TOKENIZERS_VOCABULARY_H

#include "engine/text/utf8.h"

enum {
    HT_MAX_VOCABULARY = 1 << 21,
    /* WordPiece reads a longer word as [UNK], as BERT does. The others read it as several words. */
    HT_WORD_MAX_CHARACTERS = 100,
    HT_WORD_MAX_BYTES = HT_WORD_MAX_CHARACTERS * HT_UTF8_MAX_BYTES,
};

typedef struct ht_vocabulary ht_vocabulary;

/* For ids below `size`, which is at most HT_MAX_VOCABULARY. NULL: out of memory. */
ht_vocabulary *ht_vocabulary_new(int32_t size);
void ht_vocabulary_free(ht_vocabulary *vocabulary);

/* Copies the piece. Of two equal pieces the later counts, as in Hugging Face's readers. An id that has a piece keeps
 * it. False: out of memory. */
bool ht_vocabulary_add(ht_vocabulary *vocabulary, int32_t id, ht_string piece, bool continues);

int32_t ht_vocabulary_size(const ht_vocabulary *vocabulary);

/* The id of the piece that is this whole word, or -1. */
int32_t ht_vocabulary_find(const ht_vocabulary *vocabulary, ht_string word);

/* The length of the longest piece that `text` starts with, up to HT_WORD_MAX_BYTES. 0: there is none. */
size_t ht_vocabulary_longest(const ht_vocabulary *vocabulary, ht_string text, bool continues, int32_t *id);

#endif
