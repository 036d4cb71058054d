#include "worker/records/selection.h"

#include <stdlib.h>

static bool parse_path(record_path **path, const char *text, const char *key, failure *error) {
    if (!text || !*text) {
        return true;
    }
    *path = path_new(string_of(text), error);
    return *path || fail_within(error, "%s", key);
}

static bool parse_paths(path_list *paths, const string_list *texts, const char *key, failure *error) {
    paths->items = calloc(texts->count + 1, sizeof *paths->items);
    if (!paths->items) {
        return fail_memory(error);
    }
    for (size_t i = 0; i < texts->count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (!strcmp(texts->items[earlier], texts->items[i])) {
                return fail_usage(error, "%s lists \"%s\" twice", key, texts->items[i]);
            }
        }
        if (!parse_path(&paths->items[paths->count], texts->items[i], key, error)) {
            return false;
        }
        paths->count += paths->items[paths->count] != NULL;
    }
    return true;
}

static bool parse_conditions(record_selection *selection, const string_list *texts, failure *error) {
    selection->where = calloc(texts->count + 1, sizeof *selection->where);
    if (!selection->where) {
        return fail_memory(error);
    }
    for (; selection->where_count < texts->count; selection->where_count++) {
        selection->where[selection->where_count] = condition_new(texts->items[selection->where_count], error);
        if (!selection->where[selection->where_count]) {
            return fail_within(error, "input.where");
        }
    }
    return true;
}

bool selection_parse(record_selection *selection, const record_settings *settings, failure *error) {
    *selection = (record_selection){0};
    return parse_path(&selection->id, settings->id, "input.id", error) &&
           parse_path(&selection->tokens, settings->tokens, "input.tokens", error) &&
           parse_paths(&selection->text, &settings->text, "input.text", error) &&
           parse_paths(&selection->copy, &settings->copy, "output.copy", error) &&
           parse_conditions(selection, &settings->where, error) &&
           (selection->tokens || selection->text.count ||
            fail_usage(error, "input.text and input.tokens are both empty, so there is nothing to read"));
}

static void free_paths(path_list *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        path_free(paths->items[i]);
    }
    free(paths->items);
}

void selection_free(record_selection *selection) {
    path_free(selection->id);
    path_free(selection->tokens);
    free_paths(&selection->text);
    free_paths(&selection->copy);
    for (size_t i = 0; i < selection->where_count; i++) {
        condition_free(selection->where[i]);
    }
    free(selection->where);
}
