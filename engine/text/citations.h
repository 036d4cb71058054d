/* Finds the citation and footnote marks in markup. They are no text. */
#ifndef HT_ENGINE_TEXT_CITATIONS_H
#define HT_ENGINE_TEXT_CITATIONS_H

#include <headtail.h>

/* The length of the marks that `markup` starts with, or 0: one or more elements, with the commas and dashes between
 * them and any brackets around them. `before` is the text so far. Each element is read for a bounded length. */
size_t ht_citations_length(ht_string before, ht_string markup);

#endif
