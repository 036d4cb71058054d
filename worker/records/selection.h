/* The settings that point into a record, parsed. */
#ifndef WORKER_RECORDS_SELECTION_H
#define WORKER_RECORDS_SELECTION_H

#include "worker/records/condition.h"
#include "worker/records/path.h"
#include "worker/records/settings.h"

typedef struct {
    record_path **items;
    size_t count;
} path_list;

typedef struct {
    record_path *id, *tokens; /* NULL: not read. */
    path_list text, copy;
    record_condition **where;
    size_t where_count;
} record_selection;

/* The error names the key. Call selection_free either way. */
bool selection_parse(record_selection *selection, const record_settings *settings, failure *error);
void selection_free(record_selection *selection);

#endif
