/*
 * The configuration file. libconfig parses it, but never sees it raw: version 1.5 silently wraps long
 * integers, rejects a BOM, a last comment with no line end and a comma before "]", and ends the process when asked
 * to include a folder. So the text is preprocessed first, line for line, and includes are followed here.
 */
#include <ctype.h>
#include <libconfig.h>
#include <stdlib.h>

#include "worker/base/source.h"
#include "worker/config/config.h"
#include "worker/config/expand.h"
#include "worker/config/lookalikes.h"
#include "worker/config/value.h"

enum { MAX_FILE_BYTES = 1 << 20, MAX_INCLUDE_DEPTH = 4, MAX_INCLUDES = 16, MAX_SECTION_DEPTH = 8 };

typedef struct {
    configuration *config;
    const char *path;
    int include_depth;
} config_file;

static bool load(config_file file, failure *error);

static int line_at(const char *text, const char *position) {
    int line = 1;
    for (; text < position; text++) {
        line += *text == '\n';
    }
    return line;
}

/* The length of the comment, string, word or number that starts here. Otherwise 1. */
static size_t token_length(const char *text) {
    if (*text == '#' || strncmp(text, "//", 2) == 0) {
        return strcspn(text, "\n");
    }
    if (strncmp(text, "/*", 2) == 0) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text);
    }
    size_t length = 1;
    if (*text == '"') {
        while (text[length] && text[length] != '"') {
            length += text[length] == '\\' && text[length + 1] ? 2 : 1;
        }
        return length + (text[length] == '"');
    }
    while (isalnum((unsigned char)*text) &&
           (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.')) {
        length++;
    }
    return length;
}

static bool is_long_integer(const char *token, size_t length) {
    const bool hexadecimal =
        strncasecmp(token, "0x", 2) == 0 && strspn(token + 2, "0123456789abcdefABCDEF") == length - 2;
    return length >= 10 && (hexadecimal || strspn(token, "0123456789") == length);
}

/* Reads the file that the `@include "PATH"` at *at names, and moves past the directive. */
static bool include(config_file file, const char **at, failure *error) {
    const char *quoted = *at + strlen("@include");
    quoted += strspn(quoted, " \t");
    if (is_lookalike(quoted)) {
        return lookalike_refuse(quoted, error);
    }
    const int length = *quoted == '"' ? (int)strcspn(quoted + 1, "\"\n") : 0;
    if (!length || quoted[length + 1] != '"') {
        return fail_usage(error, "@include takes a path in straight double quotes");
    }
    if (file.include_depth == MAX_INCLUDE_DEPTH) {
        return fail_usage(error, "includes nest more than %d deep", MAX_INCLUDE_DEPTH);
    }
    const char *slash = quoted[1] == '/' ? NULL : strrchr(file.path, '/');
    const int folder_length = slash ? (int)(slash + 1 - file.path) : 0;
    char *path = NULL;
    if (!option_set_string(&path, error, "%.*s%.*s", folder_length, file.path, length, quoted + 1)) {
        return false;
    }
    const bool ok = load((config_file){file.config, path, file.include_depth + 1}, error);
    free(path);
    *at = quoted + length + 2;
    return ok;
}

/* For a file with a syntax error: reports a curly quote that seems meant to close a string. False if there is none. */
static bool blame_curly_quote(config_file file, const char *text, failure *error) {
    for (const char *at = text; *at; at += token_length(at)) {
        const char *quote = *at == '"' ? lookalike_closing_quote(at, token_length(at)) : NULL;
        if (quote) {
            lookalike_refuse(quote, error);
            fail_within(error, "%s:%d", file.path, line_at(text, quote));
            return true;
        }
    }
    return false;
}

static bool check_token(const char *token, size_t length, failure *error) {
    if (is_lookalike(token)) {
        return lookalike_refuse(token, error);
    }
    if (*token == '"' && (length == 1 || token[length - 1] != '"')) {
        return fail_usage(error, "a string is never closed");
    }
    if (strncmp(token, "/*", 2) == 0 && !strstr(token + 2, "*/")) {
        return fail_usage(error, "a comment is never closed");
    }
    return true;
}

typedef struct {
    config_file file;
    buffer *out;
    int section_depth, includes;
    size_t comma; /* Where a comma stands in `out`, if only blanks and comments have come since. */
} preprocessor;

/* Handles the token or directive at *at, and moves past it. */
static bool preprocess_token(preprocessor *state, const char **at, failure *error) {
    const char *token = *at;
    if (strncmp(token, "@include", strlen("@include")) == 0) {
        if (state->section_depth) {
            return fail_usage(error, "@include must stand outside the sections");
        }
        if (++state->includes > MAX_INCLUDES) {
            return fail_usage(error, "more than %d includes", MAX_INCLUDES);
        }
        return include(state->file, at, error);
    }
    const size_t length = token_length(token);
    if (!check_token(token, length, error)) {
        return false;
    }
    if (state->comma && (*token == ']' || *token == ')')) {
        state->out->data[state->comma] = ' ';
    }
    if (!isspace((unsigned char)*token) && *token != '#' && *token != '/') {
        state->comma = *token == ',' ? state->out->length : 0;
    }
    state->section_depth += (*token == '{') - (*token == '}');
    buffer_append(state->out, token, length);
    buffer_print(state->out, is_long_integer(token, length) ? "L" : "");
    *at += length;
    return true;
}

static bool preprocess(config_file file, const char *text, buffer *out, failure *error) {
    preprocessor state = {.file = file, .out = out};
    for (const char *at = text; *at && !out->failed;) {
        const char *token = at;
        if (preprocess_token(&state, &at, error)) {
            continue;
        }
        if (*token == '"' && blame_curly_quote(file, text, error)) {
            return false;
        }
        return fail_within(error, "%s:%d", file.path, line_at(text, token));
    }
    buffer_put(out, '\n');
    buffer_text(out);
    if (out->failed) {
        return fail_memory(error);
    }
    return true;
}

/* A value as --set would give it, so that both go through the same checks. */
static bool scalar_text(const config_setting_t *setting, buffer *out, failure *error) {
    buffer_clear(out);
    switch (config_setting_type(setting)) {
    case CONFIG_TYPE_STRING:
        if (!expand(config_setting_get_string(setting), out, error)) {
            return false;
        }
        break;
    case CONFIG_TYPE_INT:
    case CONFIG_TYPE_INT64:
        buffer_integer(out, config_setting_get_int64(setting));
        break;
    case CONFIG_TYPE_FLOAT:
        buffer_printf(out, "%.15g", config_setting_get_float(setting));
        break;
    case CONFIG_TYPE_BOOL:
        buffer_print(out, config_setting_get_bool(setting) ? "true" : "false");
        break;
    default:
        return fail_usage(error, "it cannot hold a section or a list within a list");
    }
    buffer_text(out);
    if (out->failed) {
        return fail_memory(error);
    }
    return true;
}

static bool read_items(const config_setting_t *list, buffer *text, string_list *items, failure *error) {
    for (int i = 0; i < config_setting_length(list); i++) {
        if (!scalar_text(config_setting_get_elem(list, i), text, error)) {
            return false;
        }
        if (!string_list_add(items, text->data, text->length)) {
            return fail_memory(error);
        }
    }
    return true;
}

static bool apply_list(configuration *config, const char *key, const config_setting_t *list, failure *error) {
    buffer text = {0};
    string_list items = {0};
    const bool ok = read_items(list, &text, &items, error);
    buffer_free(&text);
    if (!ok) {
        string_list_free(&items);
        return fail_within(error, "%s", key);
    }
    return config_set_list(config, key, items, error);
}

static bool apply_value(configuration *config, const char *key, const config_setting_t *setting, failure *error) {
    const option *row = config_find(config, key, error);
    if (!row) {
        return false;
    }
    if (config_setting_is_array(setting) || config_setting_is_list(setting)) {
        return apply_list(config, key, setting, error);
    }
    if (value_expands_items(row) && config_setting_type(setting) == CONFIG_TYPE_STRING) {
        return config_set(config, key, config_setting_get_string(setting), error);
    }
    buffer text = {0};
    if (!scalar_text(setting, &text, error)) {
        buffer_free(&text);
        return fail_within(error, "%s", key);
    }
    const bool ok = config_set(config, key, text.data, error);
    buffer_free(&text);
    return ok;
}

static bool is_section(const configuration *config, const char *name) {
    const option *row;
    for (size_t i = 0; (row = config_option_at(config, i)); i++) {
        if (strncmp(row->key, name, strlen(name)) == 0 && row->key[strlen(name)] == '.') {
            return true;
        }
    }
    return false;
}

static bool apply_section(config_file file, const config_setting_t *section, const char *prefix, int depth,
                          failure *error) {
    bool ok = true;
    for (int i = 0; ok && i < config_setting_length(section); i++) {
        const config_setting_t *setting = config_setting_get_elem(section, i);
        char *key = NULL;
        if (!option_set_string(&key, error, "%s%s%s", prefix, depth ? "." : "", config_setting_name(setting))) {
            return false;
        }
        /* A misspelt section is reported through its first key, which gives a better hint. */
        failure unknown;
        if (config_setting_is_group(setting) && depth < MAX_SECTION_DEPTH && !config_find(file.config, key, &unknown) &&
            (config_setting_length(setting) || is_section(file.config, key))) {
            ok = apply_section(file, setting, key, depth + 1, error);
        } else {
            ok = apply_value(file.config, key, setting, error);
            if (!ok) {
                fail_within(error, "%s:%u", file.path, config_setting_source_line(setting));
            }
        }
        free(key);
    }
    return ok;
}

static bool parse(config_file file, const char *text, failure *error) {
    config_t parsed;
    config_init(&parsed);
    bool ok = config_read_string(&parsed, text) == CONFIG_TRUE;
    if (ok) {
        ok = apply_section(file, config_root_setting(&parsed), "", 0, error);
    } else if (!blame_curly_quote(file, text, error)) {
        /* The line is not quoted: it may hold a password. */
        fail_usage(error, "%s:%d: %s; the form is: section = { key = \"text\"; list = [ \"a\", \"b\" ]; };", file.path,
                   config_error_line(&parsed), config_error_text(&parsed));
    }
    config_destroy(&parsed);
    return ok;
}

static bool read_text(const char *path, buffer *text, failure *error) {
    if (source_read_all(path, MAX_FILE_BYTES, text, error)) {
        if (strlen(buffer_text(text)) == text->length) {
            return true;
        }
        fail(error, "it is not text");
    }
    error->status = STATUS_USAGE;
    return fail_within(error, "cannot read the configuration %s", path);
}

static bool load(config_file file, failure *error) {
    buffer text = {0}, preprocessed = {0};
    bool ok = read_text(file.path, &text, error);
    if (ok) {
        ok = preprocess(file, buffer_text(&text), &preprocessed, error);
    }
    if (ok) {
        ok = parse(file, buffer_text(&preprocessed), error);
    }
    buffer_free(&text);
    buffer_free(&preprocessed);
    return ok;
}

bool config_load_file(configuration *config, const char *path, failure *error) {
    return load((config_file){.config = config, .path = path}, error);
}
