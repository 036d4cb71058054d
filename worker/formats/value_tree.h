/*
 * A record of any format, once read: its values in one flat array, each container before what it holds.
 *
 * JSON, Avro and XML are all read into this form, so paths, conditions and copies are written once. Strings point into
 * the message wherever they can, and the array is reused from record to record.
 */
#ifndef WORKER_FORMATS_VALUE_TREE_H
#define WORKER_FORMATS_VALUE_TREE_H

#include "worker/base/buffer.h"

typedef enum {
    VALUE_NULL,
    VALUE_BOOLEAN, /* integer */
    VALUE_INTEGER, /* integer, perhaps with a time_unit */
    VALUE_FLOAT,   /* real */
    VALUE_DOUBLE,  /* real */
    VALUE_NUMBER,  /* data: a JSON number as it was written */
    VALUE_DECIMAL, /* data: a big-endian integer of up to 16 bytes, with `scale` digits after the point */
    VALUE_UUID,    /* data: 16 bytes */
    VALUE_STRING,  /* data: valid UTF-8 */
    VALUE_BYTES,   /* data: not checked, and inside the message */
    /* data: a JSON string with U+FFFD for each lone surrogate. The next node is the byte offset of the first. */
    VALUE_BROKEN_STRING,
    VALUE_ARRAY,
    VALUE_OBJECT,
    /* data: an XML element's content as it was sent. The next node is its text: no tags, references resolved. Its
     * members follow: attributes, whose names start with "@", and then elements, whose names may repeat. */
    VALUE_ELEMENT,
} value_kind;

/* What an Avro schema says that an integer counts since 1970. */
typedef enum { TIME_UNKNOWN, TIME_DAYS, TIME_MILLISECONDS, TIME_MICROSECONDS, TIME_NANOSECONDS } time_unit;

typedef struct {
    const char *name; /* Of a member of an object or an element. */
    union {
        const char *data;
        int64_t integer;
        double real;
    };
    uint32_t name_length, length;
    uint32_t span; /* How many nodes it takes, with all that it holds. */
    uint8_t kind, scale, time_unit;
    bool has_text; /* Of an element: it holds no elements, or text between them. */
} value_node;

/* Zero is an empty tree. Running out of memory is sticky, as in a buffer. */
typedef struct {
    buffer values;
    buffer strings; /* The ones that are not in the message as they are read. */
} value_tree;

void value_tree_free(value_tree *tree);

/* Empties it. The memory is kept, unless an unusually large record took it. */
void value_tree_clear(value_tree *tree);

/* The same for any scratch buffer. */
void scratch_clear(buffer *scratch);

static inline bool value_tree_failed(const value_tree *tree) {
    return tree->values.failed || tree->strings.failed;
}

static inline size_t value_tree_count(const value_tree *tree) {
    return tree->values.length / sizeof(value_node);
}

/* NULL if it is empty. */
static inline const value_node *value_tree_root(const value_tree *tree) {
    return tree->values.length ? (const value_node *)tree->values.data : NULL;
}

/* Valid until the next node is added. */
static inline value_node *value_tree_node(value_tree *tree, size_t index) {
    return (value_node *)tree->values.data + index;
}

static inline bool value_tree_add(value_tree *tree, ht_string name, value_node item) {
    item.name = name.data;
    item.name_length = (uint32_t)name.length;
    item.span = 1;
    buffer_append(&tree->values, &item, sizeof item);
    return !tree->values.failed;
}

/* Ends the container that was added at `index`: it holds all that was added since. */
static inline void value_tree_close(value_tree *tree, size_t index) {
    value_tree_node(tree, index)->span = (uint32_t)(value_tree_count(tree) - index);
}

/* A container's children run from value_first(parent) up to value_after(parent), each at value_after the last. */
static inline const value_node *value_first(const value_node *parent) {
    return parent + (parent->kind == VALUE_ELEMENT ? 2 : 1);
}

static inline const value_node *value_after(const value_node *item) {
    return item + item->span;
}

static inline bool value_has_members(const value_node *item) {
    return item->kind == VALUE_OBJECT || item->kind == VALUE_ELEMENT;
}

static inline bool value_is_string(const value_node *item) {
    return item->kind == VALUE_STRING || item->kind == VALUE_BYTES || item->kind == VALUE_BROKEN_STRING;
}

static inline bool strings_equal(ht_string a, ht_string b) {
    return a.length == b.length && (!a.length || !memcmp(a.data, b.data, a.length));
}

static inline bool string_starts_with(ht_string text, ht_string prefix) {
    return text.length >= prefix.length && strings_equal((ht_string){text.data, prefix.length}, prefix);
}

static inline ht_string string_of(const char *text) {
    return (ht_string){text, strlen(text)};
}

static inline ht_string string_in(const buffer *bytes) {
    return (ht_string){bytes->data ? bytes->data : "", bytes->length};
}

/* Without the ASCII white space at either end. */
ht_string string_trimmed(ht_string text);

static inline ht_string value_name(const value_node *item) {
    return (ht_string){item->name, item->name_length};
}

static inline ht_string value_bytes(const value_node *item) {
    return (ht_string){item->data, item->length};
}

/* The last member of that name, as most JSON parsers have it, or NULL. */
const value_node *value_member(const value_node *object, ht_string name);

/* The first string with a lone surrogate that the value is or holds, or NULL. */
const value_node *value_find_broken(const value_node *item);

/* "a number", "an array", and so on. */
const char *value_kind_name(const value_node *item);

#endif
