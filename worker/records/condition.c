#include "worker/records/condition.h"

#include <stdlib.h>

#include "worker/base/sanitize.h"
#include "worker/formats/render.h"
#include "worker/records/path.h"

struct record_condition {
    record_path *path;
    bool negated;
    size_t value_count;
    ht_string values[]; /* Followed by their bytes. */
};

static ht_string trimmed(const char *start, const char *end) {
    while (start < end && *start == ' ') {
        start++;
    }
    while (start < end && end[-1] == ' ') {
        end--;
    }
    return (ht_string){start, (size_t)(end - start)};
}

/* The first `wanted` with no backslash before it, or the end. */
static const char *find_unescaped(const char *at, char wanted) {
    for (; *at && *at != wanted; at++) {
        at += at[0] == '\\' && at[1];
    }
    return at;
}

static ht_string unescaped(ht_string text, char **room) {
    if (text.length >= 2 && strchr("\"'", text.data[0]) && text.data[text.length - 1] == text.data[0]) {
        text = (ht_string){text.data + 1, text.length - 2};
    }
    const char *const copy = *room;
    for (size_t i = 0; i < text.length; i++) {
        i += text.data[i] == '\\' && i + 1 < text.length;
        *(*room)++ = text.data[i];
    }
    return (ht_string){copy, (size_t)(*room - copy)};
}

record_condition *condition_new(const char *text, failure *error) {
    const size_t length = strlen(text);
    const char *const equals = find_unescaped(text, '=');
    if (!*equals || equals == text || strchr("<>~", equals[-1])) {
        fail_usage(error, "\"%s\" is not a condition such as language=en, language=en|de or op!=d",
                   sanitized_excerpt(text, length).text);
        return NULL;
    }
    record_condition *condition = calloc(1, sizeof *condition + length * sizeof(ht_string) + length);
    if (!condition) {
        fail_memory(error);
        return NULL;
    }
    condition->negated = equals[-1] == '!';
    condition->path = path_new(trimmed(text, equals - condition->negated), error);
    if (!condition->path) {
        free(condition);
        return NULL;
    }
    char *room = (char *)(condition->values + length);
    for (const char *end = equals + (equals[1] == '='); *end;) {
        const char *const start = end + 1;
        end = find_unescaped(start, '|');
        condition->values[condition->value_count++] = unescaped(trimmed(start, end), &room);
    }
    return condition;
}

void condition_free(record_condition *condition) {
    if (condition) {
        path_free(condition->path);
        free(condition);
    }
}

static bool lists(const record_condition *condition, ht_string text) {
    for (size_t i = 0; i < condition->value_count; i++) {
        if (strings_equal(condition->values[i], text)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    const record_condition *condition;
    buffer *scratch;
    bool any_value;
} search;

static bool differs(void *context, const value_node *item, ht_string concrete) {
    (void)concrete;
    search *state = context;
    state->any_value = true;
    if (item->kind == VALUE_OBJECT || item->kind == VALUE_ARRAY) {
        return true;
    }
    state->scratch->length = 0;
    render_text(state->scratch, item, SIZE_MAX);
    return !lists(state->condition, (ht_string){state->scratch->data, state->scratch->length});
}

bool condition_holds(const record_condition *condition, const value_node *root, buffer *scratch) {
    search state = {.condition = condition, .scratch = scratch};
    path_walk walk = {.visit = differs, .context = &state, .spread = true};
    const bool matched =
        !path_follow(condition->path, root, &walk) || (!state.any_value && lists(condition, string_of("null")));
    return matched != condition->negated;
}
