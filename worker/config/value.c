#include "worker/config/value.h"

#include <ctype.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "worker/base/sanitize.h"
#include "worker/config/expand.h"

static const struct {
    const char *name;
    double bytes;
} UNITS[] = {{"GiB", 0x1p30}, {"MiB", 0x1p20}, {"KiB", 0x1p10}, {"GB", 1e9},
             {"MB", 1e6},     {"kB", 1e3},     {"B", 1},        {"", 1}};

bool string_list_add(string_list *list, const char *text, size_t length) {
    char **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items) {
        return false;
    }
    list->items = items;
    items[list->count] = strndup(text, length);
    if (!items[list->count]) {
        return false;
    }
    list->count++;
    return true;
}

void string_list_free(string_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free(list->items);
    *list = (string_list){0};
}

bool option_set_string(char **field, failure *error, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        return fail_memory(error);
    }
    free(*field);
    *field = text;
    return true;
}

void value_free(const option *row, void *field) {
    if (row->type == OPTION_STRING) {
        free(*(char **)field);
    } else if (row->type == OPTION_LIST) {
        string_list_free(field);
    }
}

static double upper_limit(const option *row) {
    return row->max > row->min ? row->max : INT_MAX;
}

static void describe_bytes(double bytes, buffer *out) {
    for (size_t i = 0; UNITS[i].bytes >= 0x1p10 && strchr(UNITS[i].name, 'i'); i++) {
        if (bytes > 0 && fmod(bytes, UNITS[i].bytes) == 0) {
            buffer_printf(out, "%.0f%s", bytes / UNITS[i].bytes, UNITS[i].name);
            return;
        }
    }
    buffer_printf(out, "%.0f", bytes);
}

void value_describe(const option *row, buffer *out) {
    switch (row->type) {
    case OPTION_STRING:
        buffer_print(out, row->min > 0 ? "text, not empty" : "text");
        break;
    case OPTION_LIST:
        buffer_print(out, row->min > 0 ? "a list, not empty" : "a list");
        break;
    case OPTION_CHOICE:
        for (size_t i = 0; row->choices[i]; i++) {
            if (i > 0) {
                buffer_print(out, row->choices[i + 1] ? ", " : " or ");
            }
            buffer_print(out, row->choices[i]);
        }
        break;
    case OPTION_BOOL:
        buffer_print(out, "true or false");
        break;
    case OPTION_BYTES:
        buffer_print(out, "a size from ");
        describe_bytes(row->min, out);
        buffer_print(out, " to ");
        describe_bytes(upper_limit(row), out);
        break;
    default:
        buffer_printf(out, "a %snumber from %.12g to %.12g", row->type == OPTION_INTEGER ? "whole " : "", row->min,
                      upper_limit(row));
    }
}

static bool refuse(const option *row, const char *text, failure *error) {
    buffer wanted = {0};
    value_describe(row, &wanted);
    if (row->secret || !*text) {
        fail_usage(error, "it takes %s", buffer_text(&wanted));
    } else {
        fail_usage(error, "it takes %s; not \"%s\"", buffer_text(&wanted), sanitized_excerpt(text, strlen(text)).text);
    }
    buffer_free(&wanted);
    return false;
}

static int find_word(const char *const *words, const char *text) {
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(words[i], text) == 0) {
            return i;
        }
    }
    return -1;
}

/* NaN if it is no number of this row's kind, or is out of its range. */
static double parse_number(const option *row, const char *text) {
    char *rest;
    double value = strtod(text, &rest);
    if (rest == text) {
        return NAN;
    }
    rest += strspn(rest, " ");
    double scale = *rest ? NAN : 1;
    for (size_t i = 0; row->type == OPTION_BYTES && i < sizeof UNITS / sizeof *UNITS; i++) {
        scale = strcasecmp(rest, UNITS[i].name) == 0 ? UNITS[i].bytes : scale;
    }
    value *= scale;
    const bool fits = value >= row->min && value <= upper_limit(row);
    return fits && (row->type == OPTION_REAL || value == floor(value)) ? value : NAN;
}

bool value_set_list(const option *row, string_list *field, string_list items, failure *error) {
    if (row->min > 0 && !items.count) {
        string_list_free(&items);
        return refuse(row, "", error);
    }
    string_list_free(field);
    *field = items;
    return true;
}

static bool add_json_items(const json_t *array, string_list *items, failure *error) {
    if (!json_is_array(array)) {
        return fail_usage(error, "it starts like a JSON array, but is not valid JSON");
    }
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (!json_is_string(item)) {
            return fail_usage(error, "its JSON array must hold only strings");
        }
        if (!string_list_add(items, json_string_value(item), json_string_length(item))) {
            return fail_memory(error);
        }
    }
    return true;
}

static bool split_json(const char *text, string_list *items, failure *error) {
    json_t *array = json_loads(text, 0, NULL);
    const bool ok = add_json_items(array, items, error);
    json_decref(array);
    return ok;
}

static bool split_commas(const char *text, string_list *items, failure *error) {
    for (text += strspn(text, ", \t"); *text; text += strspn(text, ", \t")) {
        const size_t whole = strcspn(text, ",");
        size_t length = whole;
        while (length && isspace((unsigned char)text[length - 1])) {
            length--;
        }
        if (length && !string_list_add(items, text, length)) {
            return fail_memory(error);
        }
        text += whole;
    }
    return true;
}

bool value_expands_items(const option *row) {
    return row->type == OPTION_LIST && row->secret;
}

static bool expand_items(string_list *items, failure *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < items->count; i++) {
        buffer text = {0};
        ok = expand(items->items[i], &text, error);
        if (ok) {
            ok = option_set_string(&items->items[i], error, "%s", buffer_text(&text));
        }
        buffer_free(&text);
    }
    return ok;
}

static bool parse_list(const option *row, string_list *field, const char *text, failure *error) {
    string_list items = {0};
    const bool is_json = text[strspn(text, " \t\n")] == '[';
    bool ok = is_json ? split_json(text, &items, error) : split_commas(text, &items, error);
    if (ok && value_expands_items(row)) {
        ok = expand_items(&items, error);
    }
    if (!ok) {
        string_list_free(&items);
        return false;
    }
    return value_set_list(row, field, items, error);
}

static bool parse_word(const option *row, void *field, const char *text, failure *error) {
    const bool truth = row->type == OPTION_BOOL;
    const int index =
        find_word(truth ? OPTION_CHOICES("false", "true", "no", "yes", "off", "on", "0", "1") : row->choices, text);
    if (index < 0) {
        return refuse(row, text, error);
    }
    if (truth) {
        *(bool *)field = index % 2;
    } else {
        memcpy(field, &index, sizeof index);
    }
    return true;
}

bool value_parse(const option *row, void *field, const char *text, failure *error) {
    if (row->type == OPTION_STRING) {
        if (row->min > 0 && !*text) {
            return refuse(row, text, error);
        }
        return option_set_string(field, error, "%s", text);
    }
    if (row->type == OPTION_LIST) {
        return parse_list(row, field, text, error);
    }
    if (row->type == OPTION_CHOICE || row->type == OPTION_BOOL) {
        return parse_word(row, field, text, error);
    }
    const double number = parse_number(row, text);
    if (isnan(number)) {
        return refuse(row, text, error);
    }
    if (row->type == OPTION_INTEGER) {
        *(int *)field = (int)number;
    } else if (row->type == OPTION_BYTES) {
        *(size_t *)field = (size_t)number;
    } else {
        *(double *)field = number;
    }
    return true;
}
