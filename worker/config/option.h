/*
 * One row for each key gives its parsing, its default, its limits and its help. A module owns a struct of
 * settings and the table that fills it, so that a key stands next to the code that reads it; main.c gathers
 * the tables.
 */
#ifndef WORKER_CONFIG_OPTION_H
#define WORKER_CONFIG_OPTION_H

#include <stddef.h>
#include <stdint.h>

#include "worker/base/failure.h"

typedef struct {
    char **items;
    size_t count;
} string_list;

/* Each with the type of its field. Strings belong to the configuration, and come from malloc. */
typedef enum {
    OPTION_STRING,  /* char *, never NULL */
    OPTION_LIST,    /* string_list: "a,b", a JSON array, or an array in the file */
    OPTION_CHOICE,  /* int or an enum: the index in `choices` */
    OPTION_BOOL,    /* bool */
    OPTION_INTEGER, /* int */
    OPTION_BYTES,   /* size_t: 4194304, or "4MiB" */
    OPTION_REAL,    /* double */
} option_type;

typedef struct {
    const char *key; /* "section.name" */
    option_type type;
    uint32_t offset;            /* Of the field in the module's struct. */
    const char *fallback;       /* The default, as --set would give it. NULL: empty, or zero. */
    double min, max;            /* Of a number. For a string or a list, min = 1 refuses an empty one. */
    const char *const *choices; /* Ends with NULL. */
    bool secret;                /* The value is never shown. */
    const char *help;           /* A sentence or two, as docs/configuration.md has them. */
} option;

#define OPTION_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct configuration configuration;

typedef struct {
    const option *options; /* Ends with a row whose key is NULL. */
    size_t size;           /* Of the module's struct. */
    /* Optional. Runs once every source is read: fills defaults that follow from other keys, and refuses what
     * does not fit together. */
    bool (*finish)(void *settings, const configuration *config, failure *error);
} option_table;

/* The struct that `table` has filled, owned by the configuration. */
const void *config_settings(const configuration *config, const option_table *table);

/* Whether the file, the environment or a flag set this key. */
bool config_is_set(const configuration *config, const char *key);

/* For `finish`: replaces a string field's value. */
bool option_set_string(char **field, failure *error, const char *format, ...) PRINTF_LIKE(3);

#endif
