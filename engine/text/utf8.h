/* Checking UTF-8, and counting it in the units that users index strings by. */
#ifndef HT_ENGINE_TEXT_UTF8_H
#define HT_ENGINE_TEXT_UTF8_H

#include <headtail.h>

/* Bytes of a text. The end is exclusive. */
typedef struct {
    uint32_t start, end;
} ht_range;

/* The offset of the first byte that is not part of valid UTF-8, or text.length. The rest of this folder takes valid
 * text only. */
size_t ht_utf8_check(ht_string text);

size_t ht_utf8_count(ht_string text, ht_offsets unit);

/* The range without the white space at either end. */
ht_range ht_utf8_trim(ht_string text, ht_range range);

/* Copies text with each run of white space as one space. `out` has room for text.length bytes. Returns the length. */
size_t ht_utf8_squeeze(ht_string text, char *out);

#endif
