#include "engine/model/settings.h"

#include "engine/base/error.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LABEL_BYTES = 100 };

static const char LFS_POINTER[] = "version https://git-lfs";

void ht_settings_parse(ht_settings *settings, const char *path, ht_string text, ht_error *error) {
    *settings = (ht_settings){.error = error};
    snprintf(settings->path.text, sizeof settings->path.text, "%s", path);
    /* Hugging Face writes 1e30 as an integer for "no limit", so every number is read as a real one. */
    json_error_t fault;
    settings->root = json_loadb(text.data, text.length, JSON_DECODE_INT_AS_REAL, &fault);
    if (!settings->root && text.length > strlen(LFS_POINTER) &&
        memcmp(text.data, LFS_POINTER, strlen(LFS_POINTER)) == 0) {
        ht_settings_refuse(settings, "it is a Git LFS pointer: run `git lfs pull`");
    } else if (!settings->root) {
        ht_settings_refuse(settings, "it is not JSON: line %d: %s", fault.line, fault.text);
    } else if (!json_is_object(settings->root)) {
        ht_settings_refuse(settings, "it must hold a JSON object");
    }
}

void ht_settings_load(ht_settings *settings, const char *folder, const char *name, ht_error *error) {
    ht_path path = ht_path_join(folder, name);
    size_t length = 0;
    char *text = ht_file_read_text(path.text, &length, error);
    if (!text) {
        *settings = (ht_settings){.path = path, .error = error, .failed = true};
        return;
    }
    ht_settings_parse(settings, path.text, (ht_string){text, length}, error);
    free(text);
}

void ht_settings_fail_memory(ht_settings *settings) {
    if (!settings->failed) {
        ht_set_no_memory(settings->error);
        settings->failed = true;
    }
}

void ht_settings_refuse(ht_settings *settings, const char *format, ...) {
    if (settings->failed) {
        return;
    }
    char fault[sizeof settings->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    ht_set_error(settings->error, HT_ERROR_MODEL, "%s: %s", settings->path.text, fault);
    settings->failed = true;
}

bool ht_settings_has(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

static const json_t *require(ht_settings *settings, const json_t *object, const char *key) {
    if (!ht_settings_has(object, key)) {
        ht_settings_refuse(settings, "%s is missing", key);
    }
    return json_object_get(object, key);
}

long long ht_settings_integer(ht_settings *settings, const json_t *object, const char *key, long long min,
                              long long max) {
    const json_t *value = require(settings, object, key);
    double number = json_number_value(value);
    if (!json_is_number(value) || number < min || number > max || number != (long long)number) {
        ht_settings_refuse(settings, "%s must be a whole number from %lld to %lld", key, min, max);
        return min;
    }
    return (long long)number;
}

float ht_settings_fraction(ht_settings *settings, const json_t *object, const char *key, double max) {
    const json_t *value = require(settings, object, key);
    if (!json_is_number(value) || json_number_value(value) < 0 || json_number_value(value) > max) {
        ht_settings_refuse(settings, "%s must be a number from 0 to %g", key, max);
        return 0;
    }
    return (float)json_number_value(value);
}

bool ht_settings_flag(ht_settings *settings, const json_t *object, const char *key) {
    const json_t *value = require(settings, object, key);
    if (!json_is_boolean(value)) {
        ht_settings_refuse(settings, "%s must be true or false", key);
    }
    return json_is_true(value);
}

bool ht_settings_flag_or(ht_settings *settings, const json_t *object, const char *key, bool fallback) {
    if (!ht_settings_has(object, key)) {
        return fallback;
    }
    return ht_settings_flag(settings, object, key);
}

const char *ht_settings_string(ht_settings *settings, const json_t *object, const char *key) {
    const char *text = json_string_value(require(settings, object, key));
    if (!text) {
        ht_settings_refuse(settings, "%s must be a string", key);
    }
    return text ? text : "";
}

const json_t *ht_settings_list(ht_settings *settings, const json_t *object, const char *key, size_t min, size_t max) {
    const json_t *list = require(settings, object, key);
    if (!json_is_array(list) || json_array_size(list) < min || json_array_size(list) > max) {
        ht_settings_refuse(settings, "%s must be a list of %zu to %zu items", key, min, max);
        return NULL;
    }
    return list;
}

const char *ht_settings_label(ht_settings *settings, const json_t *value, const char *what) {
    const char *text = json_string_value(value);
    bool valid = text && *text && json_string_length(value) <= MAX_LABEL_BYTES;
    for (const char *byte = text; valid && *byte; byte++) {
        valid = (unsigned char)*byte >= ' ' && *byte != 0x7f;
    }
    if (!valid) {
        ht_settings_refuse(settings, "%s must be a printable string of 1 to %d bytes", what, MAX_LABEL_BYTES);
    }
    return valid ? text : "";
}
