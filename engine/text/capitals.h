/* Headlines in capitals, read as if in Title Case. A cased vocabulary spells "JAPAN" letter by letter, and knows
 * nothing of it. */
#ifndef HT_ENGINE_TEXT_CAPITALS_H
#define HT_ENGINE_TEXT_CAPITALS_H

#include "engine/text/utf8.h"

/* Judged by the ASCII letters. A few small ones are allowed, as in "McCAIN WINS OHIO". */
bool ht_is_in_capitals(ht_string sentence);

/* `word` in lower case, but for its first letter if `keeps_first`. `out` has HT_UTF8_MAX_BYTES for each character. */
ht_string ht_recase(ht_string word, bool keeps_first, char *out);

#endif
