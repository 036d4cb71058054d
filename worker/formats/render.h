/* A tree's values as text. Bytes that are not UTF-8 are written in hexadecimal. */
#ifndef WORKER_FORMATS_RENDER_H
#define WORKER_FORMATS_RENDER_H

#include "worker/formats/value_tree.h"

/* Each appends, and gives up with false once `out` holds more than `limit` bytes: Avro names its fields once, in the
 * schema, so a small record can unfold to a very large text. */

/* An XML element becomes its text or, if it has attributes or holds only elements, an object: "@name" for an attribute,
 * "#text" for the text, and an array for elements of one name. */
bool render_json(buffer *out, const value_node *item, size_t limit);

/* A string or an element's text as it is, without quotes. Anything else as JSON. */
bool render_text(buffer *out, const value_node *item, size_t limit);

/* An object's members, without the braces, and without those whose names are in `except`. */
bool render_members(buffer *out, const value_node *object, const ht_string *except, size_t except_count, size_t limit);

/* The `limit` for a record that may have `max_bytes`. An escape takes six bytes for one. */
static inline size_t render_limit(size_t max_bytes) {
    return 8 * max_bytes + 65536;
}

#endif
