#include "worker/formats/value_tree.h"

#include <ctype.h>

enum { KEPT_SCRATCH_BYTES = 1 << 20 };

void value_tree_free(value_tree *tree) {
    buffer_free(&tree->values);
    buffer_free(&tree->strings);
}

void scratch_clear(buffer *scratch) {
    if (scratch->capacity > KEPT_SCRATCH_BYTES) {
        buffer_free(scratch);
    }
    buffer_clear(scratch);
}

void value_tree_clear(value_tree *tree) {
    scratch_clear(&tree->values);
    scratch_clear(&tree->strings);
}

ht_string string_trimmed(ht_string text) {
    while (text.length && isspace((unsigned char)text.data[0])) {
        text.data++;
        text.length--;
    }
    while (text.length && isspace((unsigned char)text.data[text.length - 1])) {
        text.length--;
    }
    return text;
}

const value_node *value_member(const value_node *object, ht_string name) {
    const value_node *found = NULL;
    for (const value_node *item = value_first(object); item < value_after(object); item = value_after(item)) {
        if (strings_equal(value_name(item), name)) {
            found = item;
        }
    }
    return found;
}

const value_node *value_find_broken(const value_node *item) {
    for (const value_node *node = item; node < value_after(item); node++) {
        if (node->kind == VALUE_BROKEN_STRING) {
            return node;
        }
    }
    return NULL;
}

const char *value_kind_name(const value_node *item) {
    switch (item->kind) {
    case VALUE_NULL:
        return "null";
    case VALUE_BOOLEAN:
        return "a boolean";
    case VALUE_STRING:
    case VALUE_BYTES:
    case VALUE_BROKEN_STRING:
        return "a string";
    case VALUE_UUID:
        return "a UUID";
    case VALUE_ELEMENT:
        return "an element";
    case VALUE_ARRAY:
        return "an array";
    case VALUE_OBJECT:
        return "an object";
    default:
        return "a number";
    }
}
