/*
 * Records from files as people save them: gzip, a BOM, UTF-16, CRLF, blank lines, no last newline, and JSON a
 * record a line, pretty-printed or in one array. It only finds where records start and end, so a broken one
 * comes out like any other and its decoder says what is wrong. Memory is bounded by the record limit.
 */
#ifndef WORKER_FILES_READER_H
#define WORKER_FILES_READER_H

#include <stdint.h>

#include "worker/base/failure.h"

typedef enum {
    FILE_FORMAT_AUTO, /* For each file: JSON if it starts like a JSON object or an array of them, else text. */
    FILE_FORMAT_JSON,
    FILE_FORMAT_TEXT, /* Each line that is not blank is a record. */
} file_format;

/* Valid until the next call. */
typedef struct {
    const char *data; /* UTF-8, if the file was valid. */
    size_t length;
    bool json;
    bool too_large;   /* It passed the limit: `data` holds only its first max_record_bytes + 1 bytes. */
    const char *file; /* Its path, or "standard input". Lives as long as the paths. */
    uint64_t line;    /* Where it starts, from 1. */
} file_record;

typedef enum {
    READ_RECORD,
    READ_WAIT, /* No whole record has come yet: poll file_reader_descriptor. Only when not asked to wait. */
    READ_END,
    READ_FAILED,
} read_outcome;

typedef struct file_reader file_reader;

/* Reads the paths in turn; "-", or no path at all, is standard input. Fails at once if one cannot be read. */
file_reader *file_reader_new(char *const *paths, int path_count, file_format format, size_t max_record_bytes,
                             failure *error);
void file_reader_free(file_reader *reader);

read_outcome file_reader_next(file_reader *reader, bool wait, file_record *record, failure *error);
int file_reader_descriptor(const file_reader *reader);

/* The share of all the files that has been read, or a negative number if their size is unknown. */
double file_reader_progress(const file_reader *reader);

/* The format that a --from flag names: "jsonl", "text", or NULL if it was not given. */
file_format file_format_named(const char *name);

#endif
