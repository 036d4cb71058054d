/* The settings that point into a record, parsed. */
#ifndef WORKER_RECORDS_SELECTION_H
#define WORKER_RECORDS_SELECTION_H

#include "worker/records/path.h"
#include "worker/records/settings.h"

typedef struct {
    const char *key;     /* "input.text" */
    const char *setting; /* As it was given. It lasts as long as the settings. */
    record_path *path;
    record_condition *condition; /* Of input.where and input.delete_where. It owns the path. */
    bool is_default;             /* The user did not choose it. */
    bool is_optional;            /* input.optional covers it. */
    bool has_lower, has_upper;   /* input.text also lists a path below it, or one above it. */
} selected_path;

typedef struct {
    selected_path *items;
    size_t count;
} path_list;

/* Each of the other lists is a part of `all`. */
typedef struct {
    path_list all;
    path_list id, tokens, text, timestamp, copy, where, delete_where;
} record_selection;

/* The error names the key. Call selection_free either way. */
bool selection_parse(record_selection *selection, const record_settings *settings, failure *error);
void selection_free(record_selection *selection);

/* Only refuses what selection_parse would. */
bool selection_check(const record_settings *settings, failure *error);

#endif
