/*
 * Records from files and folders as people save them: gzip, a BOM, UTF-16, CRLF, blank lines, no last newline. It only
 * finds where records start and end, so a broken one comes out like any other and the record reader says what is wrong.
 * Memory is bounded by the record limit.
 */
#ifndef WORKER_FILES_READER_H
#define WORKER_FILES_READER_H

#include "worker/files/record.h"

typedef struct file_reader file_reader;

/* Reads the paths in turn; "-", or no path at all, is standard input. Fails at once if one cannot be opened. */
file_reader *file_reader_new(char *const *paths, int path_count, const file_options *options, failure *error);
void file_reader_free(file_reader *reader);

/* Without `wait` it may say READ_WAIT: poll file_reader_descriptor then. A file that is damaged does not stop the files
 * after it: READ_FAILED comes at the end, in place of READ_END. */
read_outcome file_reader_next(file_reader *reader, bool wait, file_record *record, failure *error);
int file_reader_descriptor(const file_reader *reader);

/* The share of all the files that has been read, or a negative number if their size is unknown. */
double file_reader_progress(const file_reader *reader);

#endif
