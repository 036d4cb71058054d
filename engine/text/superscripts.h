/* Tells a raised citation or footnote mark from an exponent, a charge, a mass number or a residue's position. */
#ifndef HT_ENGINE_TEXT_SUPERSCRIPTS_H
#define HT_ENGINE_TEXT_SUPERSCRIPTS_H

#include <headtail.h>

enum { HT_LONGEST_MARK = 48 }; /* In bytes. */

/* Whether the text is made like a mark: "12", "3,4", "[7]", "[note 2]", "a", "*". */
bool ht_has_form_of_mark(ht_string text);

/* Whether `raised` is a mark where it stands, between `before` and `after`. Its digits are ASCII. */
bool ht_superscript_is_mark(ht_string before, ht_string raised, ht_string after);

#endif
