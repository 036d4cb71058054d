/*
 * Finds where records start and end in text that arrives in pieces of any size. It does no I/O.
 *
 * Pretty-printed JSON runs over many lines, and yet one broken line of JSON lines must not swallow those after
 * it. So brackets are counted, but a line end also ends a record wherever the text cannot be one value that goes
 * on: see `line_ends_record` and `line_starts_record`.
 */
#ifndef WORKER_FILES_SPLITTER_H
#define WORKER_FILES_SPLITTER_H

#include "worker/base/buffer.h"

typedef enum {
    SPLIT_BETWEEN, /* Between records. */
    SPLIT_BRACKET, /* After a "[" that may open an array of records. */
    SPLIT_VALUE,
    SPLIT_STRING,
    SPLIT_ESCAPE,
    SPLIT_INDENT, /* At the start of a line within a value. */
    SPLIT_CLOSED, /* After a value, on its line. */
    SPLIT_LINE,   /* In something that ends with its line: text, or what is not JSON. */
} split_state;

typedef struct {
    /* Set these, and leave the rest zero. */
    bool json;
    size_t limit;

    /* While `ready`: a record, or the first limit + 1 bytes of one that is too large. */
    bool ready;
    buffer record;
    uint64_t record_line;

    uint64_t array_line; /* Where the open array of records starts; 0 outside one. */

    split_state state;
    uint64_t lines, column;
    uint64_t record_column;
    size_t depth;
    uint64_t arrays; /* A bit for each open bracket, the innermost lowest: whether it is an array's. */
    char last;       /* The last byte that was not white space. */
    bool pretty;     /* The record's first line holds only its bracket. */
    bool indented;   /* Some later line starts further right. */
    bool discarding; /* It was too large, and has been handed out. */
    bool started;    /* There has been a record. */
} splitter;

/* Returns how much it took, which is all of it unless a record became ready. */
size_t splitter_feed(splitter *split, const char *text, size_t length);

/* At the end of the text. The last record may become ready. */
void splitter_finish(splitter *split);

#endif
