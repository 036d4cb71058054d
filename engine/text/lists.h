/* Finds the items of a list in plain text. */
#ifndef HT_ENGINE_TEXT_LISTS_H
#define HT_ENGINE_TEXT_LISTS_H

#include <headtail.h>

/* Whether a list's item starts or ends at the single line break in the white space from `start` to `end`.
 * Reads a bounded number of bytes on either side. */
bool ht_line_break_parts_items(ht_string text, size_t start, size_t end);

#endif
