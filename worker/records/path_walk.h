/* Follows a path through a record. A name that meets an array applies to each of its items, as if `[]` stood before it.
 * XML elements of one name count as an array, and a string that holds JSON counts as that JSON. */
#ifndef WORKER_RECORDS_PATH_WALK_H
#define WORKER_RECORDS_PATH_WALK_H

#include "worker/base/array.h"
#include "worker/records/path.h"

/* What walks of one record share. Set max_depth, and leave the rest zero. */
typedef struct {
    int max_depth;
    ARRAY(value_tree) embedded; /* The JSON that was read from strings. */
    buffer text;
    bool failed; /* Memory ran out. */
} walk_scratch;

/* Ends the life of the values that earlier walks gave. */
void walk_scratch_clear(walk_scratch *scratch);
void walk_scratch_free(walk_scratch *scratch);

/* What a walk met. */
typedef struct {
    bool reached;     /* The whole path is there, if only with a null at its end. */
    bool present;     /* That, or it met a null, an empty array or items that its filter left out. */
    bool crossed;     /* It led through the items of an array. */
    size_t nulls;     /* How often it ended in a null... */
    size_t dead_ends; /* ...and how often at a name that is not there. */
    /* The first value that has no fields where the path goes on with one, and that name. */
    const value_node *misfit;
    const record_path *misfit_path;
    const path_step *misfit_step;
} walk_findings;

typedef struct {
    /* Called for each value that is not null, with its concrete path. False stops the walk. */
    bool (*visit)(void *context, const value_node *item, ht_string concrete);
    void *context;
    walk_scratch *scratch;
    buffer *trail; /* Room for the concrete paths. NULL: they are not needed. */
    bool spread;   /* Where the path ends at an array, visit its items. */
    walk_findings found;
} path_walk;

/* False if `visit` stopped it. */
bool path_follow(const record_path *path, const value_node *root, path_walk *walk);

/* Across an array, `=` holds if any item matches, and `!=` if none does. `null` also matches a field that is absent. */
bool condition_holds(const record_condition *condition, const value_node *root, walk_scratch *scratch,
                     walk_findings *found);

#endif
