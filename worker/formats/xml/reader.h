/* XML to a value tree, with expat. No external entity or DTD is ever fetched. */
#ifndef WORKER_FORMATS_XML_READER_H
#define WORKER_FORMATS_XML_READER_H

#include "worker/formats/message.h"
#include "worker/formats/value_tree.h"

typedef struct xml_reader xml_reader;

/* NULL: out of memory. */
xml_reader *xml_reader_new(void);
void xml_reader_free(xml_reader *reader);

/* Reads one document, whose root element becomes the tree's root. The tree lasts until the reader's next call. After a
 * fault it holds what came before, so that the record can still be named. */
bool xml_read(xml_reader *reader, value_tree *tree, ht_string message, record_limits limits, rejection *why);

#endif
