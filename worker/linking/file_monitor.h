/* A thread that calls back when files have changed. It polls, because inotify sees neither a network file system nor
 * Kubernetes swapping a ConfigMap's link. */
#ifndef WORKER_LINKING_FILE_MONITOR_H
#define WORKER_LINKING_FILE_MONITOR_H

#include "worker/config/option.h"

typedef struct file_monitor file_monitor;

/* Notes how the files are now. NULL: out of memory. */
file_monitor *file_monitor_new(const string_list *paths, void (*on_change)(void *context), void *context);
bool file_monitor_start(file_monitor *monitor, failure *error);

/* Waits for a callback that is running. */
void file_monitor_free(file_monitor *monitor);

#endif
