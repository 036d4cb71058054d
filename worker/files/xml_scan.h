/* Searches in the text of XML that need no parser. */
#ifndef WORKER_FILES_XML_SCAN_H
#define WORKER_FILES_XML_SCAN_H

#include "worker/formats/value_tree.h"

/* Whether the element whose content starts `text` surely ends at the next end tag of its name. It does if that tag is
 * in the text, and before it no comment, CDATA, processing instruction or element of the same name. */
bool xml_scan_is_plain_element(ht_string text, ht_string name);

/* Looks for `tag`, which is "</NAME". `passed` is the offset after that end tag, or else the length of the text in
 * which it cannot start, whatever follows. */
bool xml_scan_end_tag(ht_string text, ht_string tag, size_t *passed);

/* Whether it refers to an entity other than XML's five, which only its document's DOCTYPE can allow. */
bool xml_scan_needs_doctype(ht_string text);

#endif
