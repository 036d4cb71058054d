/* Headlines in capitals, read as if in Title Case. A cased vocabulary spells "JAPAN" letter by letter, and knows
 * nothing of it. */
#ifndef HT_ENGINE_TEXT_CAPITALS_H
#define HT_ENGINE_TEXT_CAPITALS_H

#include "engine/tokenizers/wordpiece.h"

/* Judged by the ASCII letters. A few small ones are allowed, as in "McCAIN WINS OHIO". */
bool ht_is_in_capitals(ht_string sentence);

/* `word` with only its first letter a capital, written to `out`. What the vocabulary lists sooner as it is ("US",
 * "NATO") is returned unchanged: BERT's is in order of frequency. The word has at most HT_WORD_MAX_CHARACTERS. */
ht_string ht_recase(const ht_vocabulary *vocabulary, ht_string word, bool after_apostrophe,
                    char out[HT_WORD_MAX_BYTES]);

#endif
