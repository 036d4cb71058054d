/* How an XML document starts. */
#ifndef WORKER_FORMATS_XML_PROLOG_H
#define WORKER_FORMATS_XML_PROLOG_H

#include <headtail.h>

/* The offset of the first byte that is neither a BOM nor white space. Templates often leave a blank line before the
 * declaration, which expat would refuse. */
size_t xml_start(ht_string text);

typedef struct {
    char name[40];     /* Empty if the text is to be read as UTF-8. */
    size_t start, end; /* Of `encoding="NAME"` in the text. */
} xml_encoding;

/* The encoding that the declaration names. A declaration that can be read as ASCII is not in UTF-16, whatever it says:
 * the text was converted on its way. */
xml_encoding xml_declared_encoding(ht_string text);

#endif
