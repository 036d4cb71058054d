/* Tells a file's format from its name, or from how it starts. */
#ifndef WORKER_FILES_DETECT_H
#define WORKER_FILES_DETECT_H

#include "worker/files/record.h"

/* By the ending, before any ".gz". INPUT_AUTO if that names none. */
input_format format_of_path(const char *path);

/* The format that a --from flag names. INPUT_AUTO for NULL. */
input_format format_named(const char *name);

/* `text` has a NUL after it. INPUT_AUTO if it takes more text to tell, which is never so once the file has `ended`. */
input_format format_of_text(ht_string text, bool ended, const file_options *options);

/* The number of the first of the text's early lines that could be a CSV file's header, or 0. */
int line_like_csv_header(ht_string text, name_list columns);

#endif
