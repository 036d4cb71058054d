/*
 * Warns of configured paths that find nothing, once for each path. All the readers of a run share one monitor.
 *
 * A value of another shape is reported at once, and so is a path that looks misspelt. Any other path may just be rare,
 * so it is reported if no record has had it after a while, or at the end.
 */
#ifndef WORKER_RECORDS_PATH_MONITOR_H
#define WORKER_RECORDS_PATH_MONITOR_H

#include "worker/base/log.h"
#include "worker/records/path_walk.h"
#include "worker/records/settings.h"

/* A path that the user chose, and that a record lacks or has in another shape. The strings belong to the settings. */
typedef struct {
    const char *key, *path;
    bool other_shape;
} path_miss;

typedef struct path_monitor path_monitor;

/* The arguments must outlive the monitor. */
path_monitor *path_monitor_new(const record_settings *settings, logger *log, failure *error);

/* Reports the paths that no record has had, and frees the monitor. Accepts NULL. */
void path_monitor_finish(path_monitor *monitor);

/* What the path with this index in record_selection.all met in one record. Any thread may call it. */
void path_monitor_note(path_monitor *monitor, size_t index, const walk_findings *found, const value_node *root);

#endif
