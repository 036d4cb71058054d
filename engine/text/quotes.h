/* A model that has seen few quotation marks takes the one before a name for the name's first word. */
#ifndef HT_ENGINE_TEXT_QUOTES_H
#define HT_ENGINE_TEXT_QUOTES_H

#include "engine/text/utf8.h"

/* A name without the quotation marks at its ends, unless their partners stand within it: `the "Rock"` stays whole.
 * Never empty. */
ht_range ht_without_outer_quotes(ht_string text, ht_range name);

#endif
