/* Formats the program's own messages and numbers for a terminal of 80 columns. */
#ifndef WORKER_DISPLAY_PROSE_H
#define WORKER_DISPLAY_PROSE_H

#include "worker/base/buffer.h"

/* Goes on from column `indent`, wraps back to it, and ends the line. A newline in the text is kept. */
void prose_wrap(buffer *out, int indent, const char *text);

/* An indented term, and beside it, from `column` on, its text. */
void prose_item(buffer *out, const char *term, int column, const char *text);
void prose_itemf(buffer *out, const char *term, int column, const char *format, ...) PRINTF_LIKE(4);

typedef struct {
    char text[32];
} figure;

/* A whole number with commas: `printf("%s", prose_number(1854).text)`. */
figure prose_number(double value);

/* "436 MB" */
figure prose_size(double bytes);

/* "0.42 ms", "3.1 s", "12 min" */
figure prose_time(double seconds);

/* "s", unless the count is one. */
const char *prose_plural(double count);

#endif
