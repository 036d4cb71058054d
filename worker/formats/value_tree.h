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
} value_node;

/* Zero is an empty document. Running out of memory is sticky, as in a buffer. */
typedef struct {
    buffer values;
    buffer strings; /* The ones that had escapes. */
} value_tree;

void value_tree_free(value_tree *record);

/* Empties it. The memory is kept, unless an unusually large record took it. */
void value_tree_clear(value_tree *record);

/* The same for any scratch buffer. */
void scratch_clear(buffer *scratch);

static inline bool value_tree_failed(const value_tree *record) {
    return record->values.failed || record->strings.failed;
}

static inline size_t value_tree_count(const value_tree *record) {
    return record->values.length / sizeof(value_node);
}

/* NULL if it is empty. */
static inline const value_node *value_tree_root(const value_tree *record) {
    return record->values.length ? (const value_node *)record->values.data : NULL;
}

static inline bool value_tree_add(value_tree *record, ht_string name, value_node item) {
    item.name = name.data;
    item.name_length = (uint32_t)name.length;
    item.span = 1;
    buffer_append(&record->values, &item, sizeof item);
    return !record->values.failed;
}

/* Ends the container that was added at `index`: it holds all that was added since. */
static inline void value_tree_close(value_tree *record, size_t index) {
    ((value_node *)record->values.data)[index].span = (uint32_t)(value_tree_count(record) - index);
}

/* `for (const value_node *item = parent + 1; item < value_after(parent); item = value_after(item))` visits the
 * children. */
static inline const value_node *value_after(const value_node *item) {
    return item + item->span;
}

static inline bool strings_equal(ht_string a, ht_string b) {
    return a.length == b.length && (!a.length || !memcmp(a.data, b.data, a.length));
}

static inline ht_string string_of(const char *text) {
    return (ht_string){text, strlen(text)};
}

static inline ht_string value_name(const value_node *item) {
    return (ht_string){item->name, item->name_length};
}

static inline ht_string value_bytes(const value_node *item) {
    return (ht_string){item->data, item->length};
}

/* The last member of that name, as most JSON parsers have it, or NULL. */
const value_node *value_member(const value_node *object, ht_string name);

/* "a number", "an array", and so on. */
const char *value_kind_name(const value_node *item);

#endif
