/* Untrusted text for a log, a header or a terminal: whatever could move the cursor, forge a line or reorder
 * what follows is shown as an escape, and so is a byte that is not UTF-8. */
#ifndef WORKER_BASE_SANITIZE_H
#define WORKER_BASE_SANITIZE_H

#include "worker/base/buffer.h"

bool is_safe_to_display(int32_t code_point);

enum { LONGEST_FORM = 8 };

typedef struct {
    char form[LONGEST_FORM]; /* The character, or its escape. */
    size_t bytes;            /* Of the text, that it stands for. */
    int width;               /* In a terminal's columns. */
} glyph;

/* The first character of a text that is not empty. */
glyph sanitized_glyph(const char *text, size_t length);

/* The columns that sanitized_append's output takes. */
int sanitized_width(const char *text, size_t length);

void sanitized_append(buffer *out, const char *text, size_t length);

typedef struct {
    char text[128];
} excerpt;

/* The start of a text, made safe, with "..." if there is more: `printf("%s", sanitized_excerpt(s, n).text)`. */
excerpt sanitized_excerpt(const char *text, size_t length);

#endif
