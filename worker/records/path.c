#include "worker/records/path.h"

#include <stdlib.h>

#include "worker/base/sanitize.h"

typedef enum { STEP_END, STEP_NAME, STEP_INDEX, STEP_EACH } step_kind;

typedef struct {
    step_kind kind;
    ht_string name, spelling; /* The second with its backslashes. */
    size_t index;
} path_step;

struct record_path {
    ht_string text;
    path_step steps[]; /* Followed by the text, and by the names. */
};

/* Each parser returns where it stopped, or NULL. The text ends with a NUL. */

static const char *parse_name(const char *at, path_step *step, char **names) {
    *step = (path_step){.kind = STEP_NAME, .name.data = *names, .spelling.data = at};
    for (; *at && !strchr(".[]", *at); at++) {
        if (*at == '\\' && !*++at) {
            return NULL;
        }
        *(*names)++ = *at;
        step->name.length++;
    }
    step->spelling.length = (size_t)(at - step->spelling.data);
    return step->name.length ? at : NULL;
}

static const char *parse_index(const char *at, path_step *step) {
    const size_t digits = strspn(at, "0123456789");
    *step = (path_step){.kind = digits ? STEP_INDEX : STEP_EACH, .index = strtoul(at, NULL, 10)};
    return digits < 10 && at[digits] == ']' ? at + digits + 1 : NULL;
}

record_path *path_new(ht_string text, failure *error) {
    const size_t most_steps = text.length / 2 + 2;
    record_path *path = calloc(1, sizeof *path + most_steps * sizeof(path_step) + 2 * text.length + 1);
    if (!path) {
        fail_memory(error);
        return NULL;
    }
    char *copy = memcpy(path->steps + most_steps, text.data, text.length), *names = copy + text.length + 1;
    path->text = (ht_string){copy, text.length};
    path_step *step = path->steps;
    const char *at = parse_name(copy, step++, &names);
    while (at && *at) {
        at = *at == '.' ? parse_name(at + 1, step++, &names) : *at == '[' ? parse_index(at + 1, step++) : NULL;
    }
    if (!at) {
        fail_usage(error, "\"%s\" is not a path such as abstract.text, passages[].text or headlines[0].value",
                   sanitized_excerpt(text.data, text.length).text);
        free(path);
        return NULL;
    }
    return path;
}

void path_free(record_path *path) {
    free(path);
}

ht_string path_text(const record_path *path) {
    return path->text;
}

static bool follow(const path_step *step, const value_node *item, path_walk *walk, bool spread);

static bool follow_item(const path_step *step, const value_node *item, size_t index, path_walk *walk, bool spread) {
    if (!walk->trail) {
        return follow(step, item, walk, spread);
    }
    const size_t before = walk->trail->length;
    buffer_put(walk->trail, '[');
    buffer_integer(walk->trail, (int64_t)index);
    buffer_put(walk->trail, ']');
    const bool more = follow(step, item, walk, spread);
    walk->trail->length = before;
    return more;
}

static bool follow_each(const path_step *step, const value_node *array, path_walk *walk, bool spread) {
    walk->crossed = true;
    walk->present |= array->span == 1;
    size_t index = 0;
    for (const value_node *item = array + 1; item < value_after(array); item = value_after(item)) {
        if (!follow_item(step, item, index++, walk, spread)) {
            return false;
        }
    }
    return true;
}

static bool end_in_null(path_walk *walk) {
    walk->present = true;
    walk->nulls++;
    return true;
}

static bool follow_index(const path_step *step, const value_node *array, path_walk *walk, bool spread) {
    size_t index = 0;
    for (const value_node *item = array + 1; item < value_after(array); item = value_after(item), index++) {
        if (index == step->index) {
            return follow_item(step + 1, item, index, walk, spread);
        }
    }
    return end_in_null(walk);
}

static bool follow_name(const path_step *step, const value_node *object, path_walk *walk, bool spread) {
    const value_node *member = object->kind == VALUE_OBJECT ? value_member(object, step->name) : NULL;
    if (!member) {
        walk->dead_ends++;
        return true;
    }
    if (!walk->trail) {
        return follow(step + 1, member, walk, spread);
    }
    const size_t before = walk->trail->length;
    buffer_append(walk->trail, ".", before > 0);
    buffer_append(walk->trail, step->spelling.data, step->spelling.length);
    const bool more = follow(step + 1, member, walk, spread);
    walk->trail->length = before;
    return more;
}

static bool follow(const path_step *step, const value_node *item, path_walk *walk, bool spread) {
    if (item->kind == VALUE_NULL) {
        return end_in_null(walk);
    }
    const bool array = item->kind == VALUE_ARRAY;
    switch (step->kind) {
    case STEP_NAME:
        return array ? follow_each(step, item, walk, spread) : follow_name(step, item, walk, spread);
    case STEP_EACH:
        /* Converters from XML write a list of one as the one item. */
        return array ? follow_each(step + 1, item, walk, spread) : follow(step + 1, item, walk, spread);
    case STEP_INDEX:
        if (array) {
            return follow_index(step, item, walk, spread);
        }
        return step->index ? end_in_null(walk) : follow(step + 1, item, walk, spread);
    default:
        if (array && spread) {
            return follow_each(step, item, walk, false);
        }
        walk->present = true;
        return walk->visit(walk->context, item,
                           walk->trail ? (ht_string){walk->trail->data, walk->trail->length} : (ht_string){0});
    }
}

bool path_follow(const record_path *path, const value_node *root, path_walk *walk) {
    return follow(path->steps, root, walk, walk->spread);
}

static bool keep_first(void *context, const value_node *item, ht_string concrete) {
    (void)concrete;
    *(const value_node **)context = item;
    return false;
}

const value_node *path_first(const record_path *path, const value_node *root) {
    const value_node *first = NULL;
    path_follow(path, root, &(path_walk){.visit = keep_first, .context = &first});
    return first;
}
