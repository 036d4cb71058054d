/* Takes off the ends of a span the punctuation that a model has mistaken for part of the name. */
#ifndef HT_ENGINE_TEXT_NAMES_H
#define HT_ENGINE_TEXT_NAMES_H

#include "engine/text/utf8.h"

/* A name without the quotation marks at its ends, unless their partners stand within it: `the "Rock"` stays whole.
 * Never empty. */
ht_range ht_without_outer_quotes(ht_string text, ht_range name);

/* A name without a slash, comma or hyphen that joins it to the word before, and without a trademark sign, arrow or
 * emoji at either end. Empty if nothing else is left. */
ht_range ht_trim_name(ht_string text, ht_range name);

#endif
