/* Each format of files is a table of functions that cuts a file's bytes into records. None of them does I/O. */
#ifndef WORKER_FILES_PARSER_H
#define WORKER_FILES_PARSER_H

#include "worker/base/array.h"
#include "worker/base/buffer.h"
#include "worker/files/record.h"

typedef ARRAY(avro_tree *) schema_list;

/* One file, as far as it has been read. */
typedef struct {
    const file_options *options;
    const char *name;
    input_format format;
    buffer text; /* A parser drops from its front what it no longer needs, before it asks for more. */
    bool ended;
    bool had_bom;         /* The text is UTF-8 then, whatever it declares. */
    schema_list *schemas; /* The reader's. It frees them, since records point at them. */
    buffer *last_schema;  /* The text of the last of them. */
} file_content;

typedef struct {
    size_t state_size; /* The state starts as zeros. */
    /* Fills all of the record but `file`. READ_WAIT asks for more text, and never comes once the file has ended. */
    read_outcome (*next)(void *state, file_content *file, file_record *record, failure *error);
    void (*destroy)(void *state);
} file_parser;

extern const file_parser line_parser; /* JSON and text. */
extern const file_parser html_parser, csv_parser, xml_parser, avro_parser;

enum { CSV_HEADER_LINES = 30 }; /* A header is looked for in so many lines. */

/* Whether a line is a header of several columns, with one of `columns` among them. */
bool csv_is_header(ht_string line, name_list columns);

static inline read_outcome read_out_of_memory(failure *error) {
    fail_memory(error);
    return READ_FAILED;
}

#endif
