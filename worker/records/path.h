/* Paths into a record: `abstract.text`, `passages[].text`, `headlines[0].value`. A backslash makes the next character
 * part of a name. A name that meets an array applies to each of its items, as if `[]` stood before it. */
#ifndef WORKER_RECORDS_PATH_H
#define WORKER_RECORDS_PATH_H

#include "worker/formats/value_tree.h"

typedef struct record_path record_path;

record_path *path_new(ht_string text, failure *error);
void path_free(record_path *path);

/* As it was given. */
ht_string path_text(const record_path *path);

typedef struct {
    /* Called for each value that is not null, with its concrete path. False stops the walk. */
    bool (*visit)(void *context, const value_node *item, ht_string concrete);
    void *context;
    buffer *trail; /* Scratch space for the concrete paths. NULL: they are not needed. */
    bool spread;   /* Where the path ends at an array, visit its items. */

    bool present;     /* The record has the path, if only as a null or an empty array on the way. */
    bool crossed;     /* It led through the items of an array. */
    size_t nulls;     /* How often it ended in a null... */
    size_t dead_ends; /* ...and how often at a name that is not there. */
} path_walk;

/* False if `visit` stopped it. */
bool path_follow(const record_path *path, const value_node *root, path_walk *walk);

/* The first value that is not null, or NULL. */
const value_node *path_first(const record_path *path, const value_node *root);

#endif
