/* What an index keeps of a name in order to find it by a near spelling. A change needs a new HT_INDEX_VERSION. */
#ifndef HT_ENGINE_LINK_INDEX_WORD_KEYS_H
#define HT_ENGINE_LINK_INDEX_WORD_KEYS_H

#include "engine/link/roots.h"
#include "engine/link/types.h"

/* Names of more words are not indexed: they are systematic names, which one letter changes. */
enum { HT_NEAR_MAX_WORDS = 6, HT_MAX_WORD_KEYS = HT_NAME_MAX_WORDS + 2 };

/* Genes, people and places are not among them, as many of their names differ in one letter. */
bool ht_family_has_near_spellings(ht_family family);

/* Keys for the beginning of each word and, in a short name, for the end too. Returns how many. */
size_t ht_word_keys(const ht_roots *roots, ht_family family, uint64_t keys[HT_MAX_WORD_KEYS]);

/* One bit for each run of three letters. */
uint64_t ht_trigram_bits(const ht_roots *roots);

#endif
