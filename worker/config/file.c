/*
 * The configuration file. libconfig parses it, but never sees it raw: version 1.5 wraps long integers without a
 * word, rejects a BOM, a last comment with no line end and a comma before "]", and ends the process when asked
 * to include a folder. So the text is mended first, line for line, and includes are followed here.
 */
#include <ctype.h>
#include <libconfig.h>
#include <stdlib.h>

#include "worker/config/config.h"
#include "worker/config/expand.h"
#include "worker/config/value.h"
#include "worker/files/source.h"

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

/* Of the comment, string, word or number that starts here; else 1. */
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

/* Reads the file that `@include "PATH"` names, and returns the directive's length; 0 if it failed. */
static size_t include(config_file file, const char *directive, failure *error) {
    const char *quoted = directive + strlen("@include");
    quoted += strspn(quoted, " \t");
    const int length = *quoted == '"' ? (int)strcspn(quoted + 1, "\"\n") : 0;
    if (!length || quoted[length + 1] != '"') {
        return fail_usage(error, "@include takes a path in double quotes");
    }
    if (file.include_depth == MAX_INCLUDE_DEPTH) {
        return fail_usage(error, "includes nest more than %d deep", MAX_INCLUDE_DEPTH);
    }
    const char *slash = quoted[1] == '/' ? NULL : strrchr(file.path, '/');
    char *path = NULL;
    const bool ok = option_set_string(&path, error, "%.*s%.*s", slash ? (int)(slash + 1 - file.path) : 0, file.path,
                                      length, quoted + 1) &&
                    load((config_file){file.config, path, file.include_depth + 1}, error);
    free(path);
    return ok ? (size_t)(quoted + length + 2 - directive) : 0;
}

static bool mend(config_file file, const char *text, buffer *out, failure *error) {
    int depth = 0, includes = 0;
    size_t comma = 0; /* Where a comma stands in `out`, if only blanks and comments have come since. */
    for (const char *at = text; *at;) {
        size_t length = token_length(at);
        if (strncmp(at, "@include", strlen("@include")) == 0) {
            length = depth                       ? fail_usage(error, "@include must stand outside the sections")
                     : ++includes > MAX_INCLUDES ? fail_usage(error, "more than %d includes", MAX_INCLUDES)
                                                 : include(file, at, error);
            if (!length) {
                return fail_within(error, "%s:%d", file.path, line_at(text, at));
            }
            at += length;
            continue;
        }
        if ((*at == '"' && (length == 1 || at[length - 1] != '"')) ||
            (strncmp(at, "/*", 2) == 0 && !strstr(at + 2, "*/"))) {
            return fail_usage(error, "%s:%d: a %s is never closed", file.path, line_at(text, at),
                              *at == '"' ? "string" : "comment");
        }
        if (comma && (*at == ']' || *at == ')')) {
            out->data[comma] = ' ';
        }
        if (!isspace((unsigned char)*at) && *at != '#' && *at != '/') {
            comma = *at == ',' ? out->length : 0;
        }
        depth += (*at == '{') - (*at == '}');
        buffer_append(out, at, length);
        buffer_print(out, is_long_integer(at, length) ? "L" : "");
        if (out->failed) {
            return fail_memory(error);
        }
        at += length;
    }
    buffer_put(out, '\n');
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
    return !out->failed || fail_memory(error);
}

static bool apply_value(configuration *config, const char *key, const config_setting_t *setting, failure *error) {
    buffer text = {0};
    const option *row = config_find(config, key, error);
    bool ok = row != NULL;
    if (ok && (config_setting_is_array(setting) || config_setting_is_list(setting))) {
        string_list items = {0};
        for (int i = 0; ok && i < config_setting_length(setting); i++) {
            ok = (scalar_text(config_setting_get_elem(setting, i), &text, error) || fail_within(error, "%s", key)) &&
                 (string_list_add(&items, text.data, text.length) || fail_memory(error));
        }
        if (ok) {
            ok = config_set_list(config, key, items, error);
        } else {
            string_list_free(&items);
        }
    } else if (ok && value_expands_items(row) && config_setting_type(setting) == CONFIG_TYPE_STRING) {
        ok = config_set(config, key, config_setting_get_string(setting), error);
    } else if (ok) {
        ok = (scalar_text(setting, &text, error) || fail_within(error, "%s", key)) &&
             config_set(config, key, text.data, error);
    }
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
            ok = apply_value(file.config, key, setting, error) ||
                 fail_within(error, "%s:%u", file.path, config_setting_source_line(setting));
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
    } else {
        /* The line is not quoted: it may hold a password. */
        fail_usage(error, "%s:%d: %s; the form is: section = { key = \"text\"; list = [ \"a\", \"b\" ]; };", file.path,
                   config_error_line(&parsed), config_error_text(&parsed));
    }
    config_destroy(&parsed);
    return ok;
}

static bool load(config_file file, failure *error) {
    buffer text = {0}, mended = {0};
    bool ok = source_read_all(file.path, MAX_FILE_BYTES, &text, error) &&
              (strlen(buffer_text(&text)) == text.length || fail(error, "it is not text"));
    if (!ok) {
        fail_within(error, "cannot read the configuration %s", file.path);
        error->status = STATUS_USAGE;
    }
    ok = ok && mend(file, buffer_text(&text), &mended, error) && parse(file, buffer_text(&mended), error) &&
         (!mended.failed || fail_memory(error));
    buffer_free(&text);
    buffer_free(&mended);
    return ok;
}

bool config_load_file(configuration *config, const char *path, failure *error) {
    return load((config_file){.config = config, .path = path}, error);
}
