/* The text that a reader sees in a field, and the way back from it to the bytes that were sent. */
#ifndef HT_ENGINE_TEXT_PLAIN_H
#define HT_ENGINE_TEXT_PLAIN_H

#include "engine/text/utf8.h"

typedef struct ht_plain ht_plain;

typedef struct {
    ht_markup markup;
    const char *const *skip; /* Names of elements to leave out with their content. */
    size_t skip_count;
    bool joins_lines; /* A word that a hyphen breaks over two lines becomes one. */
} ht_plain_options;

/* Any valid UTF-8 is accepted. `field` must outlive the result. NULL: out of memory. */
ht_plain *ht_plain_new(ht_string field, ht_plain_options options);
void ht_plain_free(ht_plain *plain);

/* Valid UTF-8, in which blocks of markup are parted by blank lines. */
ht_string ht_plain_text(const ht_plain *plain);

/* The bytes of the field from the first to the last character of a range of the plain text, which is not empty.
 * Order is kept: a range within another stays within it. */
ht_range ht_plain_source(const ht_plain *plain, ht_range range);

/* The other way: how much of the plain text comes from before this byte of the field. */
uint32_t ht_plain_offset(const ht_plain *plain, uint32_t source);

/* Whether a range of the plain text overlaps a web address. */
bool ht_plain_touches_url(const ht_plain *plain, ht_range range);

#endif
