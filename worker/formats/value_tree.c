#include "worker/formats/value_tree.h"

enum { KEPT_SCRATCH_BYTES = 1 << 20 };

void value_tree_free(value_tree *record) {
    buffer_free(&record->values);
    buffer_free(&record->strings);
}

void scratch_clear(buffer *scratch) {
    if (scratch->capacity > KEPT_SCRATCH_BYTES) {
        buffer_free(scratch);
    }
    buffer_clear(scratch);
}

void value_tree_clear(value_tree *record) {
    scratch_clear(&record->values);
    scratch_clear(&record->strings);
}

const value_node *value_member(const value_node *object, ht_string name) {
    const value_node *found = NULL;
    for (const value_node *item = object + 1; item < value_after(object); item = value_after(item)) {
        if (strings_equal(value_name(item), name)) {
            found = item;
        }
    }
    return found;
}

const char *value_kind_name(const value_node *item) {
    switch (item->kind) {
    case VALUE_NULL:
        return "null";
    case VALUE_BOOLEAN:
        return "a boolean";
    case VALUE_STRING:
    case VALUE_BYTES:
        return "a string";
    case VALUE_ARRAY:
        return "an array";
    case VALUE_OBJECT:
        return "an object";
    default:
        return "a number";
    }
}
