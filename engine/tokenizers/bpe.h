/* Byte-level BPE, as in RoBERTa: a word starts as its bytes, and neighbours merge in the order that training found. */
#ifndef HT_ENGINE_TOKENIZERS_BPE_H
#define HT_ENGINE_TOKENIZERS_BPE_H

#include "engine/text/utf8.h"

typedef struct ht_bpe ht_bpe;

/* `byte_ids` has each byte's piece, or -1 to leave the byte out. NULL: out of memory. */
ht_bpe *ht_bpe_new(const int32_t byte_ids[256], size_t merge_count);
void ht_bpe_free(ht_bpe *bpe);

/* Merges are added in their order, up to `merge_count` of them. */
void ht_bpe_add_merge(ht_bpe *bpe, int32_t left, int32_t right, int32_t merged);

/* Writes the pieces of a word of at most HT_NORMALIZED_WORD_BYTES, at most one for each byte and one for the space, and
 * returns how many. */
size_t ht_bpe_split(const ht_bpe *bpe, ht_string word, bool after_space, int32_t *pieces);

#endif
