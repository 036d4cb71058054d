#include "worker/files/detect.h"

#include <strings.h>

#include "worker/files/parser.h"
#include "worker/formats/value_tree.h"

enum { MAX_SNIFFED = 64 * 1024 };

static const struct {
    const char *name;
    input_format format;
} ENDINGS[] = {{"json", INPUT_JSON}, {"jsonl", INPUT_JSON}, {"ndjson", INPUT_JSON}, {"xml", INPUT_XML},
               {"nxml", INPUT_XML},  {"rss", INPUT_XML},    {"atom", INPUT_XML},    {"csv", INPUT_CSV},
               {"tsv", INPUT_TSV},   {"html", INPUT_HTML},  {"htm", INPUT_HTML},    {"xhtml", INPUT_HTML},
               {"avro", INPUT_AVRO}};

static input_format format_of_ending(const char *ending, size_t length) {
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        if (strlen(ENDINGS[i].name) == length && strncasecmp(ending, ENDINGS[i].name, length) == 0) {
            return ENDINGS[i].format;
        }
    }
    return INPUT_AUTO;
}

input_format format_of_path(const char *path) {
    const char *end = path + strlen(path), *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".gz") == 0) {
        end = dot;
        dot = memrchr(path, '.', (size_t)(end - path));
    }
    return dot ? format_of_ending(dot + 1, (size_t)(end - dot - 1)) : INPUT_AUTO;
}

input_format format_named(const char *name) {
    if (!name) {
        return INPUT_AUTO;
    }
    return strcmp(name, "text") == 0 ? INPUT_TEXT : format_of_ending(name, strlen(name));
}

static bool starts_with(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether a path starts with an element that the text has. */
static bool has_element(const char *text, name_list paths) {
    for (const char *tag = text; (tag = strchr(tag, '<')); tag++) {
        const size_t length = strcspn(tag + 1, " \t\n/<>");
        for (size_t i = 0; i < paths.count; i++) {
            const ht_string path = paths.items[i];
            if (string_starts_with(path, (ht_string){tag + 1, length}) &&
                (path.length == length || path.data[length] == '.' || path.data[length] == '[')) {
                return true;
            }
        }
    }
    return false;
}

/* Lines of text may start with a tag too, so it takes more than that to be XML. */
static input_format format_of_markup(const char *text, const file_options *options) {
    if (starts_with(text, "<!DOCTYPE html") || starts_with(text, "<html")) {
        return INPUT_HTML;
    }
    if (starts_with(text, "<?xml") || starts_with(text, "<!DOCTYPE") || options->elements.count ||
        has_element(text + 1, options->columns)) {
        return INPUT_XML;
    }
    return INPUT_TEXT;
}

/* A sentence such as "Read the title, text, and notes" has the cells of a header, but with a space before each. */
static bool is_punctuated_as_prose(ht_string line) {
    for (size_t i = 1; i < line.length; i++) {
        if (line.data[i] == ' ' && strchr(",;|", line.data[i - 1])) {
            return true;
        }
    }
    return false;
}

input_format format_of_text(ht_string text, bool ended, const file_options *options) {
    const char *const end = text.data + text.length;
    const char *first = text.data + strspn(text.data, " \t\n\x1e");
    const char *opening = *first == '[' ? first + 1 + strspn(first + 1, " \t\n") : first;
    /* "[Title in brackets]" is text. JSON lines are still JSON lines if the first of them is damaged. */
    if (*opening == '{' || (*first == '[' && (*opening == ']' || *opening == '"'))) {
        return INPUT_JSON;
    }
    const char *line_end = memchr(opening, '\n', (size_t)(end - opening));
    if (!line_end && !ended && text.length <= MAX_SNIFFED) {
        return INPUT_AUTO;
    }
    if (*first == '<' && format_of_markup(first, options) != INPUT_TEXT) {
        return format_of_markup(first, options);
    }
    if (memmem(text.data, text.length, "\n{\"", 3)) {
        return INPUT_JSON;
    }
    const ht_string line = {first, (size_t)((line_end ? line_end : end) - first)};
    if (!is_punctuated_as_prose(line) && csv_is_header(line, options->columns)) {
        return INPUT_CSV;
    }
    return INPUT_TEXT;
}

int line_like_csv_header(ht_string text, name_list columns) {
    const char *const end = text.data + text.length;
    const char *start = text.data;
    for (int number = 1; number <= CSV_HEADER_LINES && start < end; number++) {
        const char *newline = memchr(start, '\n', (size_t)(end - start));
        const char *next = newline ? newline + 1 : end;
        if (csv_is_header((ht_string){start, (size_t)(next - start)}, columns)) {
            return number;
        }
        start = next;
    }
    return 0;
}
