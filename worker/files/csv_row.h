/* One row of CSV at a time, with libcsv. */
#ifndef WORKER_FILES_CSV_ROW_H
#define WORKER_FILES_CSV_ROW_H

#include <csv.h>

#include "worker/base/array.h"
#include "worker/base/buffer.h"

/* As a delimiter or a quote: there is none. UTF-8 has no such bytes. */
enum { NO_DELIMITER = 0xFE, NO_QUOTE = 0xFF };

/* Zero is a row that has not been started. */
typedef struct {
    struct csv_parser parser;
    buffer bytes;        /* The cells, end to end. */
    ARRAY(size_t) ends;  /* Of each cell in `bytes`. */
    size_t length;       /* Of the text that has been parsed. */
    uint64_t line_count; /* In that text. */
    bool complete;
} csv_row;

typedef enum { ROW_COMPLETE, ROW_INCOMPLETE, ROW_BAD_QUOTE, ROW_OPEN_QUOTE, ROW_NO_MEMORY } row_status;

void csv_row_start(csv_row *row, unsigned char delimiter, unsigned char quote);
void csv_row_free(csv_row *row);

/* Parses whole lines of `text`, which starts with the row, from where the last call stopped. `ended` says that no more
 * text follows. */
row_status csv_row_parse(csv_row *row, ht_string text, bool ended);

/* Without the spaces around it, unless it was quoted. */
ht_string csv_row_cell(const csv_row *row, size_t index);

/* The number of cells, less the empty ones at the end. */
size_t csv_row_width(const csv_row *row);

#endif
