#include "worker/records/fields.h"

#include "worker/base/sanitize.h"

enum { DEEPEST = 3, LONGEST_NAME = 48 };

typedef struct {
    buffer *out;
    size_t start, end; /* Of the list's room in `out`. */
    buffer trail;
} listing;

static bool add_trail(listing *list) {
    if (list->out->length + list->trail.length > list->end) {
        return false;
    }
    buffer_print(list->out, list->out->length > list->start ? ", " : "");
    buffer_append(list->out, list->trail.data, list->trail.length);
    return true;
}

static bool add_members(listing *list, const value_node *object, int depth) {
    const size_t before = list->trail.length;
    for (const value_node *item = object + 1; item < value_after(object); item = value_after(item)) {
        list->trail.length = before;
        sanitized_append(&list->trail, item->name, item->name_length < LONGEST_NAME ? item->name_length : LONGEST_NAME);
        const bool array = item->kind == VALUE_ARRAY && item->span > 1;
        const value_node *inner = array ? item + 1 : item;
        const bool deeper = depth > 1 && inner->kind == VALUE_OBJECT && inner->span > 1;
        buffer_print(&list->trail, !deeper ? "" : array ? "[]." : ".");
        if (!(deeper ? add_members(list, inner, depth - 1) : add_trail(list))) {
            return false;
        }
    }
    return true;
}

void list_fields(buffer *out, const value_node *object, size_t room) {
    listing list = {.out = out, .start = out->length, .end = out->length + room};
    bool complete = false;
    for (int depth = DEEPEST; depth && !complete; depth--) {
        out->length = list.start;
        list.trail.length = 0;
        complete = add_members(&list, object, depth);
    }
    buffer_print(out, !complete ? ", ..." : object->span == 1 ? "none" : "");
    buffer_free(&list.trail);
}
