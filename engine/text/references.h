/* HTML's character references, named and numeric, read as a browser reads them. */
#ifndef HT_ENGINE_TEXT_REFERENCES_H
#define HT_ENGINE_TEXT_REFERENCES_H

#include "engine/text/utf8.h"

typedef struct {
    size_t length; /* Of the reference, in bytes. 0: there is none. */
    char text[2 * HT_UTF8_MAX_BYTES + 1];
} ht_reference;

/* `text` starts with '&'. */
ht_reference ht_read_reference(ht_string text);

/* The character that a C1 control stands for in text from Windows. Any other is returned as it is. */
uint32_t ht_from_windows_1252(uint32_t code);

#endif
