/* Entities for a terminal: the text, wrapped, with labelled brackets stacked under its words. */
#ifndef WORKER_DISPLAY_TERMINAL_H
#define WORKER_DISPLAY_TERMINAL_H

#include <headtail.h>

#include "worker/base/buffer.h"

typedef struct {
    int columns;
    bool colour;
    /* Optional: the model's types, so that each has a colour of its own. Others get theirs from their names. */
    const char *const *types;
    size_t type_count;
    /* Optional: for a linked result. An entity's ids then follow its type. */
    const ht_concept *(*concept_of)(const ht_result *result, size_t entity);
} terminal_style;

/* What suits this descriptor, given its size, COLUMNS, NO_COLOR and TERM. */
terminal_style terminal_style_of(int descriptor);

/* Draws one record, and a blank line after it. `title` may be empty. Of the result it reads only the fields,
 * and each entity's type, field, byte_start and byte_end, so one can be put together by hand, in the usual order. */
void terminal_draw(buffer *out, terminal_style style, ht_string title, const ht_result *result);

#endif
