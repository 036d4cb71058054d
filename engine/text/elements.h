/* What an element's name means for the text. One table serves HTML, JATS, PubMed and the news formats. */
#ifndef HT_ENGINE_TEXT_ELEMENTS_H
#define HT_ENGINE_TEXT_ELEMENTS_H

#include <headtail.h>

/* An element with none of the first three parts words, but not sentences. */
enum {
    HT_ELEMENT_INLINE = 1 << 0,       /* The text on both sides of its tags joins. */
    HT_ELEMENT_BLOCK = 1 << 1,        /* Its tags end a sentence. */
    HT_ELEMENT_HIDDEN = 1 << 2,       /* No reader sees its content. */
    HT_ELEMENT_RAW = 1 << 3,          /* Its content is no markup. */
    HT_ELEMENT_PREFORMATTED = 1 << 4, /* It keeps its line breaks. */
    HT_ELEMENT_MATH = 1 << 5,         /* White space between the elements in it is no text. */
    HT_ELEMENT_LINK = 1 << 6,
    HT_ELEMENT_SPAN = 1 << 7,
    HT_ELEMENT_SUPERSCRIPT = 1 << 8,
    HT_ELEMENT_VOID = 1 << 9,          /* It has no closing tag. */
    HT_ELEMENT_VOID_IN_HTML = 1 << 10, /* XML has an element of the same name, with content. */
    HT_ELEMENT_ENDS_ITSELF = 1 << 11,  /* The next of its name closes it, as with <li>. */
    HT_ELEMENT_ENDS_PARAGRAPH = 1 << 12,
    HT_ELEMENT_ENDS_SVG = 1 << 13,
    HT_ELEMENT_FLAGGED = 1 << 14, /* It often has several attributes without a value. */
};

/* The name without its namespace. */
ht_string ht_local_name(ht_string name);

/* Names match in any case and with any namespace. 0 for one that is not known. */
unsigned ht_element_traits(ht_string name);

#endif
