/* Between our bytes and jansson's values. */
#ifndef WORKER_BASE_JSON_H
#define WORKER_BASE_JSON_H

#include <jansson.h>

#include "worker/base/buffer.h"

/* A string in which each byte that is not UTF-8 has become U+FFFD; or null, for NULL data. NULL: out of memory. */
json_t *json_of_bytes(ht_string bytes);

/* NULL if the member is missing, or is no string. */
static inline const char *json_string_member(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

/* Appends the value in compact form, and releases it. A NULL value counts as running out of memory. */
void buffer_take_json(buffer *out, json_t *value);

#endif
