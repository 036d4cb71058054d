#include "worker/records/path.h"

#include <stdlib.h>

#include "worker/base/sanitize.h"

enum { MAX_INDEX_DIGITS = 9 };

/* The first `wanted` that has no backslash before it, or `end`. With `outside_brackets`, they are passed over. */
static const char *find_unescaped(const char *at, const char *end, char wanted, bool outside_brackets) {
    for (int depth = 0; at < end && (*at != wanted || depth > 0); at++) {
        if (*at == '\\' && at + 1 < end) {
            at++;
        } else if (outside_brackets) {
            depth += (*at == '[') - (*at == ']');
        }
    }
    return at;
}

static ht_string between(const char *start, const char *end) {
    return (ht_string){start, (size_t)(end - start)};
}

/* ---- Paths. Each parser returns where it stopped, or NULL. The text ends with a NUL. ---- */

static const char *parse_name(const char *at, path_step *step, char **names) {
    *step = (path_step){.kind = STEP_NAME, .name.data = *names, .spelling.data = at};
    for (; *at && !strchr(".[]", *at); at++) {
        at += *at == '\\';
        if (!*at) {
            return NULL;
        }
        *(*names)++ = *at;
        step->name.length++;
    }
    step->spelling.length = (size_t)(at - step->spelling.data);
    return step->name.length ? at : NULL;
}

/* After the opening bracket. */
static const char *parse_brackets(const char *at, path_step *step) {
    const char *const end = find_unescaped(at, at + strlen(at), ']', true);
    if (!*end) {
        return NULL;
    }
    const ht_string inside = between(at, end);
    *step = (path_step){.kind = STEP_EACH, .spelling = between(at - 1, end + 1)};
    if (!inside.length) {
        return end + 1;
    }
    if (strspn(at, "0123456789") == inside.length) {
        step->kind = STEP_INDEX;
        step->index = strtoul(at, NULL, 10);
        /* A filter gives its items one by one, and no list to count in. */
        return inside.length <= MAX_INDEX_DIGITS && step[-1].kind != STEP_FILTER ? end + 1 : NULL;
    }
    failure unused;
    step->kind = STEP_FILTER;
    step->filter = condition_new(inside, &unused);
    return step->filter ? end + 1 : NULL;
}

record_path *path_new(ht_string text, failure *error) {
    /* The steps are followed by the text, and by the names. */
    const size_t most_steps = text.length / 2 + 3;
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
        if (*at == '.') {
            at = parse_name(at + 1, step++, &names);
        } else if (*at == '[') {
            at = parse_brackets(at + 1, step++);
        } else {
            at = NULL;
        }
    }
    if (!at) {
        fail_usage(error,
                   "\"%s\" is not a path such as abstract.text, passages[].text, headlines[0].value or "
                   "bodies[role=text].value",
                   sanitized_excerpt(text.data, text.length).text);
        path_free(path);
        return NULL;
    }
    return path;
}

void path_free(record_path *path) {
    if (!path) {
        return;
    }
    for (const path_step *step = path->steps; step->kind != STEP_END; step++) {
        condition_free(step->filter);
    }
    path_free(path->alternative);
    free(path);
}

/* `[]` changes nothing about where a path leads. */
static const path_step *next_step(const path_step *step) {
    do {
        step++;
    } while (step->kind == STEP_EACH);
    return step;
}

bool path_is_below(const record_path *lower, const record_path *upper) {
    const path_step *step = lower->steps;
    for (const path_step *wanted = upper->steps; wanted->kind != STEP_END; wanted = next_step(wanted)) {
        if (!strings_equal(step->spelling, wanted->spelling)) {
            return false;
        }
        step = next_step(step);
    }
    while (step->kind != STEP_NAME && step->kind != STEP_END) {
        step++;
    }
    return step->kind == STEP_NAME;
}

ht_string path_flat_name(const record_path *path) {
    return path->steps[1].kind == STEP_END ? path->steps[0].name : path->text;
}

/* ---- Conditions ---- */

static condition_value parse_value(ht_string text, char **room) {
    const bool quoted = text.length >= 2 && strchr("\"'", text.data[0]) && text.data[text.length - 1] == text.data[0];
    if (quoted) {
        text = (ht_string){text.data + 1, text.length - 2};
    }
    condition_value value = {.text.data = *room};
    for (size_t i = 0; i < text.length; i++) {
        const bool last = i + 1 == text.length;
        if (last && text.data[i] == '*' && !quoted) {
            value.is_prefix = true;
            break;
        }
        i += text.data[i] == '\\' && !last;
        (*room)[value.text.length++] = text.data[i];
    }
    *room += value.text.length;
    return value;
}

static record_path *parse_alternatives(const char *start, const char *end, failure *error) {
    const char *const bar = find_unescaped(start, end, '|', true);
    record_path *path = path_new(string_trimmed(between(start, bar)), error);
    if (!path || bar == end) {
        return path;
    }
    path->alternative = parse_alternatives(bar + 1, end, error);
    if (!path->alternative) {
        path_free(path);
        return NULL;
    }
    return path;
}

record_condition *condition_new(ht_string text, failure *error) {
    const char *const end = text.data + text.length;
    const char *const equals = find_unescaped(text.data, end, '=', true);
    if (equals == end || equals == text.data || strchr("<>~", equals[-1])) {
        fail_usage(error, "\"%s\" is not a condition such as language=en, language=en|de, language=en* or op!=d",
                   sanitized_excerpt(text.data, text.length).text);
        return NULL;
    }
    /* The values are followed by their bytes. */
    record_condition *condition = calloc(1, sizeof *condition + text.length * sizeof(condition_value) + text.length);
    if (!condition) {
        fail_memory(error);
        return NULL;
    }
    condition->negated = equals[-1] == '!';
    condition->path = parse_alternatives(text.data, equals - condition->negated, error);
    if (!condition->path) {
        free(condition);
        return NULL;
    }
    char *room = (char *)(condition->values + text.length);
    const bool doubled = equals + 1 < end && equals[1] == '=';
    for (const char *separator = equals + doubled; separator < end;) {
        const char *const start = separator + 1;
        separator = find_unescaped(start, end, '|', false);
        condition->values[condition->value_count++] = parse_value(string_trimmed(between(start, separator)), &room);
    }
    return condition;
}

void condition_free(record_condition *condition) {
    if (condition) {
        path_free(condition->path);
        free(condition);
    }
}
