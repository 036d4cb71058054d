/* The files that a command's operands stand for. */
#ifndef WORKER_FILES_LISTING_H
#define WORKER_FILES_LISTING_H

#include "worker/base/array.h"
#include "worker/files/record.h"

/* Zero is an empty listing. */
typedef struct {
    ARRAY(char *) paths;
    uint64_t total_bytes;
    bool has_stream; /* One of them has no size, as a pipe has none. */
} file_listing;

/* "-" is standard input. A folder stands for the files in it and below it, by name, but for those whose names start
 * with a dot. Where the options name a format and some of a folder's files have its ending, only those are taken. */
bool file_listing_add(file_listing *listing, const char *path, const file_options *options, failure *error);
void file_listing_free(file_listing *listing);

/* The path, or "standard input". */
const char *file_name_of(const char *path);

#endif
