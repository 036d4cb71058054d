/* The elements that are open at a place in markup. They tell whether the text there is shown, and how. */
#ifndef HT_ENGINE_TEXT_OPEN_ELEMENTS_H
#define HT_ENGINE_TEXT_OPEN_ELEMENTS_H

#include "engine/text/tags.h"

/* Deeper elements are not tracked, but for one that hides its content. This bounds the cost of a tag. */
enum { HT_MAX_OPEN_ELEMENTS = 96 };

typedef struct {
    ht_string name;
    unsigned traits;
    size_t text_start; /* How much text came before it. */
    bool hidden, in_math, in_svg;
} ht_open_element;

typedef struct {
    ht_open_element items[HT_MAX_OPEN_ELEMENTS + 1];
    size_t count;
} ht_open_elements;

/* All zero if none is open. */
ht_open_element ht_innermost_element(const ht_open_elements *open);

/* Closes what a browser closes when it meets this opening tag: a <p> before a <div>, an <li> before the next. */
void ht_close_implied_elements(ht_open_elements *open, const ht_tag *tag);

/* Does nothing for an element that has no content. */
void ht_open_element_for(ht_open_elements *open, const ht_tag *tag, bool hidden, size_t text_start);

/* Closes the tag's element with all that is open within it, and returns it. All zero if it is not open. */
ht_open_element ht_close_element(ht_open_elements *open, const ht_tag *tag);

/* Whether a browser hides the element, by its name or its attributes. */
bool ht_tag_hides(const ht_tag *tag);

#endif
