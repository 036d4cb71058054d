/* Paths as values, and the few things that are done with them. */
#ifndef WORKER_BASE_PATH_H
#define WORKER_BASE_PATH_H

#include <limits.h>
#include <stdint.h>

#include "worker/base/failure.h"

typedef struct {
    char text[PATH_MAX + 1]; /* One that had to be cut is still too long for the system, so it names no other file. */
} file_path;

file_path path_of(const char *format, ...) PRINTF_LIKE(1);

bool path_is_folder(const char *path);

/* Of a regular file, or of one that a link names; else -1. */
int64_t path_size(const char *path);

/* With the folders above it. One that is there already is fine. */
bool path_make_folder(const char *path, failure *error);

#endif
