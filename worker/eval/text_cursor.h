/* From offsets in a user's unit to bytes. */
#ifndef WORKER_EVAL_TEXT_CURSOR_H
#define WORKER_EVAL_TEXT_CURSOR_H

#include <headtail.h>

/* A place in a text, in both bytes and units. Labels come roughly in order, so it moves little. Zero is a new one. */
typedef struct {
    const char *text;
    size_t byte;
    int64_t units;
} text_cursor;

/* False if the offset is outside the text, or within a character. One cursor serves one unit. */
bool text_cursor_seek(text_cursor *cursor, ht_string text, ht_offsets unit, int64_t offset, uint32_t *byte);

/* "code points", "bytes" or "UTF-16 units". */
const char *offset_unit_in_words(ht_offsets unit);

#endif
