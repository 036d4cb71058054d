/*
 * The syntax of paths into a record, and of conditions on them. Each can hold the other.
 *
 * Paths are `abstract.text`, `passages[].text`, `headlines[0].value` and `bodies[role=text].value`. A condition is
 * `PATH=VALUE` or `PATH!=VALUE`, where `a|b` is either path or value, and `en*` is a prefix. A backslash makes the next
 * character part of a name or a value.
 */
#ifndef WORKER_RECORDS_PATH_H
#define WORKER_RECORDS_PATH_H

#include "worker/formats/value_tree.h"

typedef struct record_condition record_condition;

typedef enum { STEP_END, STEP_NAME, STEP_INDEX, STEP_EACH, STEP_FILTER } step_kind;

typedef struct {
    step_kind kind;
    ht_string spelling; /* Its part of the path's text. */
    ht_string name;     /* Without backslashes. */
    size_t index;
    record_condition *filter;
} path_step;

typedef struct record_path {
    ht_string text;                  /* As it was given, with a NUL after it. */
    struct record_path *alternative; /* In a condition, the path after `|`. This one owns it. */
    path_step steps[];               /* The first is a name, and the last STEP_END. */
} record_path;

typedef struct {
    ht_string text;
    bool is_prefix;
} condition_value;

struct record_condition {
    record_path *path;
    bool negated;
    size_t value_count;
    condition_value values[];
};

record_path *path_new(ht_string text, failure *error);
void path_free(record_path *path);

/* Whether `lower` goes on from where `upper` ends, as `a[].b` does from `a`. */
bool path_is_below(const record_path *lower, const record_path *upper);

/* The name that a record without nesting, such as a CSV row, has the path's value under. */
ht_string path_flat_name(const record_path *path);

record_condition *condition_new(ht_string text, failure *error);
void condition_free(record_condition *condition);

#endif
