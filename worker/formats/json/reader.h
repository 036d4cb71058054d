/* JSON to a value tree, in one pass and without allocating for each value, which jansson does. */
#ifndef WORKER_FORMATS_JSON_READER_H
#define WORKER_FORMATS_JSON_READER_H

#include "worker/formats/rejection.h"
#include "worker/formats/value_tree.h"

/* The offset of the first byte from `start` on that is neither a BOM nor white space. */
size_t json_start(ht_string message, size_t start);

/* Reads the one value that fills the message from `start` on. Beyond RFC 8259 it takes a BOM, and the Infinity and NaN
 * that Python writes. NaN is null, as pandas means it. After a fault the tree holds what could be read, so that the
 * record can still be named. */
bool json_read(value_tree *tree, ht_string message, size_t start, int max_depth, rejection *why);

#endif
