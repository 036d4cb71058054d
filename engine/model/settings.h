/* Typed, range-checked values from one of a model's JSON files. The first fault is kept, and later calls return
 * harmless values, so a file is read top to bottom and checked once. */
#ifndef HT_ENGINE_MODEL_SETTINGS_H
#define HT_ENGINE_MODEL_SETTINGS_H

#include "engine/base/file.h"

#include <jansson.h>

typedef struct {
    ht_path path;
    json_t *root; /* The caller's to release. It owns the strings. */
    ht_error *error;
    bool failed;
} ht_settings;

void ht_settings_load(ht_settings *settings, const char *folder, const char *name, ht_error *error);
/* The same for a file that has been read. */
void ht_settings_parse(ht_settings *settings, const char *path, ht_string text, ht_error *error);

__attribute__((format(printf, 2, 3))) void ht_settings_refuse(ht_settings *settings, const char *format, ...);
void ht_settings_fail_memory(ht_settings *settings);

/* Whether the key is there and not null. The calls below refuse a key that is not. */
bool ht_settings_has(const json_t *object, const char *key);

long long ht_settings_integer(ht_settings *settings, const json_t *object, const char *key, long long min,
                              long long max);
float ht_settings_fraction(ht_settings *settings, const json_t *object, const char *key, double max);
bool ht_settings_flag(ht_settings *settings, const json_t *object, const char *key);
/* This one accepts a key that is missing. */
bool ht_settings_flag_or(ht_settings *settings, const json_t *object, const char *key, bool fallback);
const char *ht_settings_string(ht_settings *settings, const json_t *object, const char *key);
const json_t *ht_settings_list(ht_settings *settings, const json_t *object, const char *key, size_t min, size_t max);

/* A string that will be shown and put in records: short, and without control characters. */
const char *ht_settings_label(ht_settings *settings, const json_t *value, const char *what);

#endif
