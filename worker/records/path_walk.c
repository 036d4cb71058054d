#include "worker/records/path_walk.h"

#include <stdlib.h>

#include "worker/formats/json/reader.h"
#include "worker/formats/render.h"

void walk_scratch_clear(walk_scratch *scratch) {
    for (size_t i = 0; i < scratch->embedded.count; i++) {
        value_tree_free(&scratch->embedded.items[i]);
    }
    scratch->embedded.count = 0;
    scratch_clear(&scratch->text);
    scratch->failed = false;
}

void walk_scratch_free(walk_scratch *scratch) {
    walk_scratch_clear(scratch);
    free(scratch->embedded.items);
    buffer_free(&scratch->text);
}

/* ---- JSON within a string ---- */

/* "[1]" and "[Title]" are text. */
static bool may_hold_json(ht_string text, bool needs_array) {
    text = string_trimmed(text);
    if (text.length < 2) {
        return false;
    }
    if (text.data[0] == '{') {
        return !needs_array;
    }
    const ht_string rest = string_trimmed((ht_string){text.data + 1, text.length - 1});
    return text.data[0] == '[' && (rest.data[0] == '{' || rest.data[0] == '"' || rest.data[0] == ']');
}

/* The JSON that a string holds, or else the item itself. */
static const value_node *open_string(const value_node *item, bool needs_array, walk_scratch *scratch) {
    const bool is_leaf_element = item->kind == VALUE_ELEMENT && item->span == 2;
    const value_node *string = is_leaf_element ? item + 1 : item;
    if (!value_is_string(string) || !may_hold_json(value_bytes(string), needs_array)) {
        return item;
    }
    value_tree tree = {0};
    rejection unused;
    const bool read = json_read(&tree, value_bytes(string), 0, scratch->max_depth, &unused);
    scratch->failed |= value_tree_failed(&tree) || !array_reserve(&scratch->embedded, 1);
    if (!read || scratch->failed) {
        value_tree_free(&tree);
        return item;
    }
    /* A record may have very many small ones, so each gives back the room that it does not need. */
    char *exact = realloc(tree.values.data, tree.values.length);
    if (exact) {
        tree.values.data = exact;
        tree.values.capacity = tree.values.length;
    }
    scratch->embedded.items[scratch->embedded.count++] = tree;
    return value_tree_root(&tree);
}

/* ---- The walk ---- */

enum { NO_INDEX = -1 };

typedef struct {
    const record_path *path;
    path_walk *walk;
} walker;

static bool follow(const walker *self, const path_step *step, const value_node *item, bool spread);

/* Goes on with `item`, whose concrete path is longer by a name, an index, or both. */
static bool descend(const walker *self, const path_step *step, const value_node *item, ht_string name, int64_t index,
                    bool spread) {
    buffer *trail = self->walk->trail;
    if (!trail) {
        return follow(self, step, item, spread);
    }
    const size_t before = trail->length;
    if (name.length) {
        buffer_print(trail, before ? "." : "");
        buffer_append(trail, name.data, name.length);
    }
    if (index != NO_INDEX) {
        buffer_put(trail, '[');
        buffer_integer(trail, index);
        buffer_put(trail, ']');
    }
    const bool more = follow(self, step, item, spread);
    trail->length = before;
    return more;
}

static bool end_in_null(const walker *self, bool reached) {
    walk_findings *found = &self->walk->found;
    found->present = true;
    found->reached |= reached;
    found->nulls++;
    return true;
}

static bool follow_each(const walker *self, const path_step *step, const value_node *array, bool spread) {
    walk_findings *found = &self->walk->found;
    found->crossed = true;
    if (array->span == 1) {
        found->present = true;
        found->reached |= step->kind == STEP_END;
    }
    int64_t index = 0;
    for (const value_node *item = value_first(array); item < value_after(array); item = value_after(item)) {
        if (!descend(self, step, item, (ht_string){0}, index++, spread)) {
            return false;
        }
    }
    return true;
}

static bool follow_index(const walker *self, const path_step *step, const value_node *array, bool spread) {
    size_t index = 0;
    for (const value_node *item = value_first(array); item < value_after(array); item = value_after(item), index++) {
        if (index == step->index) {
            return descend(self, step + 1, item, (ht_string){0}, (int64_t)index, spread);
        }
    }
    return end_in_null(self, false);
}

static bool end_without_name(const walker *self, const path_step *step, const value_node *item) {
    walk_findings *found = &self->walk->found;
    found->dead_ends++;
    bool has_no_fields = !value_has_members(item);
    if (item->kind == VALUE_ELEMENT) {
        has_no_fields = item->has_text && step->name.data[0] != '@' && string_trimmed(value_bytes(item + 1)).length;
    }
    if (has_no_fields && !found->misfit) {
        found->misfit = item;
        found->misfit_path = self->path;
        found->misfit_step = step;
    }
    return true;
}

/* As in JSON that was converted from XML, the concrete path has an index only where a name repeats. */
static bool follow_elements(const walker *self, const path_step *step, const value_node *parent, bool spread) {
    if (strings_equal(step->name, string_of("#text"))) {
        return descend(self, step + 1, parent, step->spelling, NO_INDEX, spread);
    }
    size_t count = 0;
    for (const value_node *item = value_first(parent); item < value_after(parent); item = value_after(item)) {
        count += strings_equal(value_name(item), step->name);
    }
    if (!count) {
        return end_without_name(self, step, parent);
    }
    const bool picks_one = step[1].kind == STEP_INDEX;
    if (picks_one && step[1].index >= count) {
        return end_in_null(self, false);
    }
    self->walk->found.crossed = true;
    size_t seen = 0;
    for (const value_node *item = value_first(parent); item < value_after(parent); item = value_after(item)) {
        if (!strings_equal(value_name(item), step->name)) {
            continue;
        }
        const size_t index = seen++;
        if (picks_one && index != step[1].index) {
            continue;
        }
        if (!descend(self, step + 1 + picks_one, item, step->spelling, count > 1 ? (int64_t)index : NO_INDEX, spread)) {
            return false;
        }
    }
    return true;
}

static bool follow_name(const walker *self, const path_step *step, const value_node *item, bool spread) {
    if (item->kind == VALUE_ELEMENT) {
        return follow_elements(self, step, item, spread);
    }
    if (item->kind != VALUE_OBJECT) {
        return end_without_name(self, step, item);
    }
    const value_node *member = value_member(item, step->name);
    if (member) {
        return descend(self, step + 1, member, step->spelling, NO_INDEX, spread);
    }
    /* A flattened record, such as a CSV row, has a whole path as one name. */
    if (step == self->path->steps && step[1].kind != STEP_END) {
        member = value_member(item, self->path->text);
    }
    if (member) {
        return descend(self, &(path_step){.kind = STEP_END}, member, self->path->text, NO_INDEX, spread);
    }
    return end_without_name(self, step, item);
}

/* Converters from XML write a list of one as the one item, so any value counts as such a list. */
static bool follow_single(const walker *self, const path_step *step, const value_node *item, bool spread) {
    if (step->kind == STEP_INDEX && step->index) {
        return end_in_null(self, false);
    }
    if (step->kind == STEP_FILTER && !condition_holds(step->filter, item, self->walk->scratch, NULL)) {
        self->walk->found.present = true;
        return true;
    }
    return follow(self, step + 1, item, spread);
}

static bool arrive(const walker *self, const path_step *end, const value_node *item, bool spread) {
    path_walk *walk = self->walk;
    if (item->kind == VALUE_ARRAY && spread) {
        return follow_each(self, end, item, false);
    }
    walk->found.present = walk->found.reached = true;
    return walk->visit(walk->context, item, walk->trail ? string_in(walk->trail) : (ht_string){0});
}

static bool follow(const walker *self, const path_step *step, const value_node *item, bool spread) {
    if (item->kind == VALUE_NULL) {
        return end_in_null(self, step->kind == STEP_END);
    }
    if (step->kind == STEP_END) {
        return arrive(self, step, item, spread);
    }
    item = open_string(item, step->kind != STEP_NAME, self->walk->scratch);
    if (item->kind != VALUE_ARRAY) {
        return step->kind == STEP_NAME ? follow_name(self, step, item, spread)
                                       : follow_single(self, step, item, spread);
    }
    switch (step->kind) {
    case STEP_EACH:
        return follow_each(self, step + 1, item, spread);
    case STEP_INDEX:
        return follow_index(self, step, item, spread);
    default:
        return follow_each(self, step, item, spread);
    }
}

bool path_follow(const record_path *path, const value_node *root, path_walk *walk) {
    return follow(&(walker){path, walk}, path->steps, root, walk->spread);
}

/* ---- Conditions ---- */

static bool lists(const record_condition *condition, ht_string text) {
    for (size_t i = 0; i < condition->value_count; i++) {
        const condition_value *value = &condition->values[i];
        if (value->is_prefix ? string_starts_with(text, value->text) : strings_equal(text, value->text)) {
            return true;
        }
    }
    return false;
}

/* A prefix such as `n*` does not. */
static bool lists_null(const record_condition *condition) {
    for (size_t i = 0; i < condition->value_count; i++) {
        if (!condition->values[i].is_prefix && strings_equal(condition->values[i].text, string_of("null"))) {
            return true;
        }
    }
    return false;
}

typedef struct {
    const record_condition *condition;
    walk_scratch *scratch;
    bool any_value;
} value_search;

static bool differs(void *context, const value_node *item, ht_string concrete) {
    (void)concrete;
    value_search *search = context;
    search->any_value = true;
    if (item->kind == VALUE_ARRAY || (value_has_members(item) && !item->has_text)) {
        return true;
    }
    buffer *text = &search->scratch->text;
    text->length = 0;
    render_text(text, item, SIZE_MAX);
    search->scratch->failed |= text->failed;
    return !lists(search->condition, string_in(text));
}

bool condition_holds(const record_condition *condition, const value_node *root, walk_scratch *scratch,
                     walk_findings *found) {
    value_search search = {.condition = condition, .scratch = scratch};
    path_walk walk = {.visit = differs, .context = &search, .scratch = scratch, .spread = true};
    bool matched = false;
    for (const record_path *path = condition->path; path && !matched; path = path->alternative) {
        matched = !path_follow(path, root, &walk);
    }
    if (!search.any_value) {
        matched = lists_null(condition);
    }
    if (found) {
        *found = walk.found;
    }
    return matched != condition->negated;
}
