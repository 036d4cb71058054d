/* Abbreviations that a text defines: "long form (LF)" or "LF (long form)". The task is that of Schwartz and Hearst
 * (2003); of the ways in which the letters fit the words, the best scored is taken and not the first. */
#ifndef HT_ENGINE_LINK_ABBREVIATIONS_H
#define HT_ENGINE_LINK_ABBREVIATIONS_H

#include "engine/text/utf8.h"

enum { HT_LONG_FORM_MAX_BYTES = 160 };

typedef struct {
    ht_range short_form, long_form;
} ht_definition;

/* Finds the next one from *offset on, and moves that. False: there is none. */
bool ht_next_definition(ht_string text, size_t *offset, ht_definition *definition);

#endif
