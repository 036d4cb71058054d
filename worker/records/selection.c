#include "worker/records/selection.h"

#include <stdlib.h>

typedef struct {
    const char *key;
    const string_list *texts;
    path_list *paths;
    bool is_default, conditions;
} path_setting;

static bool parse_entry(selected_path *entry, bool is_condition, failure *error) {
    if (!is_condition) {
        entry->path = path_new(string_of(entry->setting), error);
        return entry->path != NULL;
    }
    entry->condition = condition_new(string_of(entry->setting), error);
    if (!entry->condition) {
        return false;
    }
    entry->path = entry->condition->path;
    return true;
}

static bool parse_setting(record_selection *selection, const path_setting *setting, failure *error) {
    path_list *paths = setting->paths;
    paths->items = selection->all.items + selection->all.count;
    for (size_t i = 0; i < setting->texts->count; i++) {
        const char *text = setting->texts->items[i];
        if (!*text && !setting->conditions) {
            continue;
        }
        for (size_t earlier = 0; earlier < paths->count && !setting->conditions; earlier++) {
            if (strcmp(paths->items[earlier].setting, text) == 0) {
                return fail_usage(error, "%s lists \"%s\" twice", setting->key, text);
            }
        }
        selected_path *entry = &paths->items[paths->count];
        *entry = (selected_path){.key = setting->key, .setting = text, .is_default = setting->is_default};
        if (!parse_entry(entry, setting->conditions, error)) {
            return fail_within(error, "%s", setting->key);
        }
        paths->count++;
        selection->all.count++;
    }
    return true;
}

static bool mark_optional(path_list *paths, const char *text, failure *error) {
    record_path *optional = path_new(string_of(text), error);
    if (!optional) {
        return fail_within(error, "input.optional");
    }
    for (size_t i = 0; i < paths->count; i++) {
        selected_path *entry = &paths->items[i];
        entry->is_optional |= strings_equal(entry->path->text, optional->text) || path_is_below(entry->path, optional);
    }
    path_free(optional);
    return true;
}

static void mark_pairs(path_list *paths) {
    for (size_t lower = 0; lower < paths->count; lower++) {
        for (size_t upper = 0; upper < paths->count; upper++) {
            if (path_is_below(paths->items[lower].path, paths->items[upper].path)) {
                paths->items[lower].has_upper = true;
                paths->items[upper].has_lower = true;
            }
        }
    }
}

bool selection_parse(record_selection *selection, const record_settings *settings, failure *error) {
    char *tokens = settings->tokens;
    const path_setting keys[] = {
        {"input.id", &settings->id, &selection->id, .is_default = settings->default_id},
        {"input.tokens", &(string_list){&tokens, 1}, &selection->tokens, .is_default = settings->default_tokens},
        {"input.text", &settings->text, &selection->text, .is_default = settings->default_text},
        {"input.timestamp", &settings->date, &selection->timestamp, .conditions = false},
        {"output.copy", &settings->copy, &selection->copy, .conditions = false},
        {"input.where", &settings->where, &selection->where, .conditions = true},
        {"input.delete_where", &settings->delete_where, &selection->delete_where, .conditions = true},
    };
    enum { KEY_COUNT = sizeof keys / sizeof *keys };
    size_t most = 0;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        most += keys[i].texts->count;
    }
    *selection = (record_selection){.all.items = calloc(most, sizeof(selected_path))};
    if (!selection->all.items) {
        return fail_memory(error);
    }
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (!parse_setting(selection, &keys[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < settings->optional.count; i++) {
        if (!mark_optional(&selection->all, settings->optional.items[i], error)) {
            return false;
        }
    }
    mark_pairs(&selection->text);
    if (!selection->tokens.count && !selection->text.count) {
        return fail_usage(error, "input.text and input.tokens are both empty, so there is nothing to read");
    }
    return true;
}

void selection_free(record_selection *selection) {
    for (size_t i = 0; i < selection->all.count; i++) {
        selected_path *entry = &selection->all.items[i];
        if (entry->condition) {
            condition_free(entry->condition);
        } else {
            path_free(entry->path);
        }
    }
    free(selection->all.items);
}

bool selection_check(const record_settings *settings, failure *error) {
    record_selection selection;
    const bool parsed = selection_parse(&selection, settings, error);
    selection_free(&selection);
    return parsed;
}
