/* A record of a file, and what decides how a file is cut into records. */
#ifndef WORKER_FILES_RECORD_H
#define WORKER_FILES_RECORD_H

#include <stdint.h>

#include "worker/base/log.h"
#include "worker/formats/message.h"

/* Valid until the next call. */
typedef struct {
    const char *data; /* UTF-8, if the file was valid, unless it is Avro. */
    size_t length;
    bool json;               /* Also for a row of CSV, which comes as a JSON object. */
    input_format format;     /* Of XML, HTML and Avro. For the others it is zero, and `json` tells JSON from text. */
    const avro_tree *schema; /* Of Avro. Lives as long as the reader. */
    bool too_large;          /* It passed the limit, and `data` does not hold all of it. */
    const rejection *fault;  /* NULL unless it is known already that the record cannot be read. */
    const char *file;        /* Its path, or "standard input". Lives as long as the reader. */
    uint64_t line;           /* Where it starts, from 1. In an Avro file, its number. */
} file_record;

typedef enum {
    READ_RECORD,
    READ_WAIT, /* No whole record has come yet. */
    READ_END,
    READ_FAILED,
} read_outcome;

typedef struct {
    const ht_string *items;
    size_t count;
} name_list;

/* The reader copies the lists. */
typedef struct {
    input_format format; /* INPUT_AUTO: tell it from each file's ending, or else from how the file starts. */
    bool endings_win;    /* `format` is only for files whose endings name no other. */
    record_limits limits;
    name_list elements; /* input.record */
    name_list columns;  /* Those that hold the text. A CSV file's header is the row that has them. */
    name_list fields;   /* All that the settings name, those too. */
    logger *log;
} file_options;

#endif
