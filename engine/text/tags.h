/* The syntax of one tag: where it ends, its name and its attributes. */
#ifndef HT_ENGINE_TEXT_TAGS_H
#define HT_ENGINE_TEXT_TAGS_H

#include <headtail.h>

typedef enum {
    HT_TAG_NONE, /* The '<' is text. */
    HT_TAG_OPENING,
    HT_TAG_CLOSING,
    HT_TAG_EMPTY,   /* <br/> */
    HT_TAG_COMMENT, /* Also declarations and processing instructions. */
    HT_TAG_CDATA,   /* Only the "<![CDATA[". */
} ht_tag_kind;

typedef struct {
    ht_tag_kind kind;
    size_t length;
    ht_string name, attributes;
    unsigned traits; /* HT_ELEMENT_... */
} ht_tag;

/* `text` starts with '<'. A quoted value can hide a '>', so a tag that never ends can cost a scan of all that follows.
 * Such scans are paid from *scan_budget, in bytes. Once that is spent, quotes hide nothing. */
ht_tag ht_read_tag(ht_string text, size_t *scan_budget);

/* The value without its quotes, and empty if there is none. Its `data` is NULL if the tag lacks the attribute. */
ht_string ht_tag_attribute(const ht_tag *tag, const char *name);

/* The offset in `text` of the first closing tag with this name, or text.length. */
size_t ht_find_closing_tag(ht_string text, ht_string name);

#endif
