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

/* Whether a name looks like a short form: a few letters, of which most are capitals, and no space. */
bool ht_is_short_form(ht_string name);

typedef enum { HT_FIT_NONE, HT_FIT_LETTERS, HT_FIT_INITIALS } ht_fit;

/* How well a short form stands for the whole of a name: by its initials, or by those and other letters of it. */
ht_fit ht_short_form_fit(ht_string short_form, ht_string name);

#endif
