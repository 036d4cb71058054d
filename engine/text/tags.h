/* Finds where a tag ends, and what it means for the text. One list of names serves HTML, JATS, PubMed and news XML. */
#ifndef HT_ENGINE_TEXT_TAGS_H
#define HT_ENGINE_TEXT_TAGS_H

#include <headtail.h>

typedef enum {
    HT_TAG_NONE,     /* The '<' is text. */
    HT_TAG_INLINE,   /* Also comments, declarations, and a script with all its content. */
    HT_TAG_CITATION, /* Inline, but "IL-2" and a raised 3 are not "IL-23". */
    HT_TAG_BLOCK,
    HT_TAG_PREFORMATTED, /* A block that keeps its line breaks. */
    HT_TAG_CDATA,
} ht_tag_kind;

typedef struct {
    ht_tag_kind kind;
    bool closing;
    size_t length;
} ht_tag;

/* `text` starts with '<'. Quoted values can hide a '>', so a tag that never ends can cost a look at all that follows.
 * Such looks are paid from *patience, in bytes; once that is spent, quotes hide nothing. */
ht_tag ht_read_tag(ht_string text, size_t *patience);

#endif
