#include "worker/formats/value_tree.h"

enum { KEPT_SCRATCH_BYTES = 1 << 20 };

void document_free(document *record) {
    buffer_free(&record->values);
    buffer_free(&record->strings);
}

void scratch_clear(buffer *scratch) {
    if (scratch->capacity > KEPT_SCRATCH_BYTES) {
        buffer_free(scratch);
    }
    buffer_clear(scratch);
}

void document_clear(document *record) {
    scratch_clear(&record->values);
    scratch_clear(&record->strings);
}

const datum *value_member(const datum *object, ht_string name) {
    const datum *found = NULL;
    for (const datum *item = object + 1; item < value_after(object); item = value_after(item)) {
        if (strings_equal(value_name(item), name)) {
            found = item;
        }
    }
    return found;
}

const char *value_kind_name(const datum *item) {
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
