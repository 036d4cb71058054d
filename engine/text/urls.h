/* Finds web addresses. */
#ifndef HT_ENGINE_TEXT_URLS_H
#define HT_ENGINE_TEXT_URLS_H

#include "engine/text/utf8.h"

/* Finds the address after *cursor, which starts at 0. It has a scheme, or "www.", or a path after its host, so the
 * company "Amazon.com" is none. False at the end of the text. */
bool ht_next_url(ht_string text, size_t *cursor, ht_range *url);

#endif
