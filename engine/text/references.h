/* HTML's character references, named and numeric, read as a browser reads them. */
#ifndef HT_ENGINE_TEXT_REFERENCES_H
#define HT_ENGINE_TEXT_REFERENCES_H

#include <headtail.h>

typedef struct {
    size_t length;     /* Of the reference, in bytes. 0: there is none. */
    uint32_t codes[2]; /* The second is mostly 0, for none. */
} ht_reference;

/* `text` starts with '&'. */
ht_reference ht_read_reference(ht_string text);

#endif
