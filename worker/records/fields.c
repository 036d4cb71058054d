#include "worker/records/fields.h"

#include <stdio.h>

#include "worker/base/sanitize.h"
#include "worker/base/suggest.h"

enum { DEEPEST = 3, LONGEST_NAME = 48, MOST_CANDIDATES = 2000 };

/* What it costs a candidate to lie deeper in the record than the path that was asked for. */
enum { DEEPER_COST = 2 };

static void append_name(buffer *trail, const value_node *item) {
    sanitized_append(trail, item->name, item->name_length < LONGEST_NAME ? item->name_length : LONGEST_NAME);
}

static bool has_fields(const value_node *item) {
    return value_has_members(item) && !item->has_text && value_first(item) < value_after(item);
}

/* ---- The list ---- */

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
    const value_node *previous = NULL;
    for (const value_node *item = value_first(object); item < value_after(object); item = value_after(item)) {
        if (previous && strings_equal(value_name(item), value_name(previous))) {
            continue;
        }
        previous = item;
        list->trail.length = before;
        append_name(&list->trail, item);
        const bool array = item->kind == VALUE_ARRAY && item->span > 1;
        const value_node *inner = array ? value_first(item) : item;
        bool fits;
        if (depth > 1 && has_fields(inner)) {
            buffer_print(&list->trail, array ? "[]." : ".");
            fits = add_members(list, inner, depth - 1);
        } else {
            fits = add_trail(list);
        }
        if (!fits) {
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
    if (!complete) {
        buffer_print(out, ", ...");
    } else if (value_first(object) == value_after(object)) {
        buffer_print(out, "none");
    }
    buffer_free(&list.trail);
}

/* ---- The nearest ---- */

typedef struct {
    nearest_field *nearest;
    const char *key;
    path_list taken;
    buffer wanted, trail; /* Names joined by dots. */
    size_t wanted_names, candidates;
} field_search;

/* Returns how many names there are. */
static size_t join_names(buffer *out, const record_path *path) {
    size_t count = 0;
    for (const path_step *step = path->steps; step->kind != STEP_END; step++) {
        if (step->kind == STEP_NAME) {
            buffer_print(out, count++ ? "." : "");
            buffer_append(out, step->name.data, step->name.length);
        }
    }
    return count;
}

static bool is_taken(const field_search *search) {
    bool taken = false;
    buffer names = {0};
    for (size_t i = 0; i < search->taken.count && !taken; i++) {
        buffer_clear(&names);
        join_names(&names, search->taken.items[i].path);
        taken = strcmp(search->taken.items[i].key, search->key) == 0 &&
                strings_equal(string_in(&names), string_in(&search->trail));
    }
    buffer_free(&names);
    return taken;
}

static const char *last_names(const char *path, size_t count) {
    const char *at = path + strlen(path);
    for (; at > path; at--) {
        count -= at[-1] == '.';
        if (!count) {
            break;
        }
    }
    return at;
}

static void consider(field_search *search) {
    nearest_field *nearest = search->nearest;
    const char *wanted = buffer_text(&search->wanted), *candidate = buffer_text(&search->trail);
    const int whole = suggestion_distance(wanted, candidate);
    const int ending = suggestion_distance(wanted, last_names(candidate, search->wanted_names));
    const int deeper = DEEPER_COST + ending;
    const int distance = whole < deeper ? whole : deeper;
    if ((*nearest->path && distance >= nearest->distance) || is_taken(search)) {
        return;
    }
    snprintf(nearest->path, sizeof nearest->path, "%s", candidate);
    nearest->distance = distance;
    nearest->is_misspelling = whole <= (search->wanted.length > 5 ? 2 : 1);
    const size_t edits = (size_t)(whole < ending ? whole : ending);
    nearest->is_similar = nearest->is_misspelling || 2 * edits <= search->wanted.length;
}

static void search_within(field_search *search, const value_node *parent) {
    const size_t before = search->trail.length;
    for (const value_node *item = value_first(parent); item < value_after(parent); item = value_after(item)) {
        if (search->candidates++ >= MOST_CANDIDATES) {
            return;
        }
        search->trail.length = before;
        if (parent->kind != VALUE_ARRAY) {
            buffer_print(&search->trail, before ? "." : "");
            append_name(&search->trail, item);
            consider(search);
        }
        if (value_has_members(item) || item->kind == VALUE_ARRAY) {
            search_within(search, item);
        }
    }
}

void find_nearest_field(nearest_field *nearest, const selected_path *wanted, path_list taken, const value_node *root) {
    field_search search = {.nearest = nearest, .key = wanted->key, .taken = taken};
    search.wanted_names = join_names(&search.wanted, wanted->path);
    search_within(&search, root);
    buffer_free(&search.wanted);
    buffer_free(&search.trail);
}
