/* The text that a reader of HTML or XML sees, and the way back from it to the bytes that were sent. */
#ifndef HT_ENGINE_TEXT_MARKUP_H
#define HT_ENGINE_TEXT_MARKUP_H

#include "engine/text/utf8.h"

typedef struct ht_plain ht_plain;

/* Any text is accepted. Block tags become blank lines, which end sentences. NULL: out of memory. */
ht_plain *ht_plain_new(ht_string markup);
void ht_plain_free(ht_plain *plain);

/* Valid UTF-8, owned by `plain`. */
ht_string ht_plain_text(const ht_plain *plain);

/* The bytes of the markup from the first to the last character of a range of the plain text, which is not empty.
 * Order is kept: a range within another stays within it. */
ht_range ht_plain_source(const ht_plain *plain, ht_range range);

#endif
