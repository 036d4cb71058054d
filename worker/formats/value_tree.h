/*
 * A record of any format, once read: its values in one flat array, each container before what it holds.
 *
 * JSON and Avro are both read into this form, so paths, conditions and copies are written once. Strings point into the
 * message wherever they can, and the array is reused, so reading a record allocates nothing.
 */
#ifndef WORKER_FORMATS_VALUE_TREE_H
#define WORKER_FORMATS_VALUE_TREE_H

#include "worker/base/buffer.h"

typedef enum {
    VALUE_NULL,
    VALUE_BOOLEAN, /* integer */
    VALUE_INTEGER, /* integer */
    VALUE_FLOAT,   /* real */
    VALUE_DOUBLE,  /* real */
    VALUE_NUMBER,  /* data: a JSON number as it was written */
    VALUE_DECIMAL, /* data: a big-endian integer of up to 16 bytes, with `scale` digits after the point */
    VALUE_STRING,  /* data: valid UTF-8 */
    VALUE_BYTES,   /* data: not checked, and inside the message */
    VALUE_ARRAY,
    VALUE_OBJECT,
} value_kind;

typedef struct {
    const char *name; /* Of a member of an object. */
    union {
        const char *data;
        int64_t integer;
        double real;
    };
    uint32_t name_length, length;
    uint32_t span; /* How many entries it takes, with all that it holds. */
    uint8_t kind, scale;
} datum;

/* Zero is an empty document. Running out of memory is sticky, as in a buffer. */
typedef struct {
    buffer values;
    buffer strings; /* The ones that had escapes. */
} document;

void document_free(document *record);

/* Empties it. The memory is kept, unless an unusually large record took it. */
void document_clear(document *record);

/* The same for any scratch buffer. */
void scratch_clear(buffer *scratch);

static inline bool document_failed(const document *record) {
    return record->values.failed || record->strings.failed;
}

static inline size_t document_count(const document *record) {
    return record->values.length / sizeof(datum);
}

/* NULL if it is empty. */
static inline const datum *document_root(const document *record) {
    return record->values.length ? (const datum *)record->values.data : NULL;
}

static inline bool document_add(document *record, ht_string name, datum item) {
    item.name = name.data;
    item.name_length = (uint32_t)name.length;
    item.span = 1;
    buffer_append(&record->values, &item, sizeof item);
    return !record->values.failed;
}

/* Ends the container that was added at `index`: it holds all that was added since. */
static inline void document_close(document *record, size_t index) {
    ((datum *)record->values.data)[index].span = (uint32_t)(document_count(record) - index);
}

/* `for (const datum *item = parent + 1; item < value_after(parent); item = value_after(item))` visits the children. */
static inline const datum *value_after(const datum *item) {
    return item + item->span;
}

static inline bool strings_equal(ht_string a, ht_string b) {
    return a.length == b.length && (!a.length || !memcmp(a.data, b.data, a.length));
}

static inline ht_string string_of(const char *text) {
    return (ht_string){text, strlen(text)};
}

static inline ht_string value_name(const datum *item) {
    return (ht_string){item->name, item->name_length};
}

static inline ht_string value_bytes(const datum *item) {
    return (ht_string){item->data, item->length};
}

/* The last member of that name, as most JSON parsers have it, or NULL. */
const datum *value_member(const datum *object, ht_string name);

/* "a number", "an array", and so on. */
const char *value_kind_name(const datum *item);

#endif
