#include "worker/files/csv_row.h"

#include <stdlib.h>

#include "worker/formats/value_tree.h"

/* libcsv grows a cell by this much at a time. */
enum { CELL_BLOCK_BYTES = 64 * 1024 };

void csv_row_start(csv_row *row, unsigned char delimiter, unsigned char quote) {
    csv_free(&row->parser);
    /* A lenient libcsv would let one stray quote swallow the rows after it. */
    csv_init(&row->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_blk_size(&row->parser, CELL_BLOCK_BYTES);
    csv_set_delim(&row->parser, delimiter);
    csv_set_quote(&row->parser, quote);
    scratch_clear(&row->bytes);
    row->ends.count = row->length = row->line_count = 0;
    row->complete = false;
}

void csv_row_free(csv_row *row) {
    csv_free(&row->parser);
    buffer_free(&row->bytes);
    free(row->ends.items);
}

static void on_cell(void *text, size_t length, void *context) {
    csv_row *row = context;
    buffer_append(&row->bytes, text, length);
    if (!array_push(&row->ends, row->bytes.length)) {
        row->bytes.failed = true;
    }
}

static void on_row_end(int terminator, void *context) {
    (void)terminator;
    csv_row *row = context;
    row->complete = true;
}

row_status csv_row_parse(csv_row *row, ht_string text, bool ended) {
    while (!row->complete) {
        const char *line = text.data + row->length;
        const char *newline = memchr(line, '\n', text.length - row->length);
        if (!newline && !ended) {
            return ROW_INCOMPLETE;
        }
        const size_t length = newline ? (size_t)(newline + 1 - line) : text.length - row->length;
        row->length += length;
        row->line_count++;
        if (length && csv_parse(&row->parser, line, length, on_cell, on_row_end, row) < length) {
            return csv_error(&row->parser) == CSV_EPARSE ? ROW_BAD_QUOTE : ROW_NO_MEMORY;
        }
        if (!newline) {
            if (csv_fini(&row->parser, on_cell, on_row_end, row) != 0) {
                return ROW_OPEN_QUOTE;
            }
            row->complete = true;
        }
    }
    return row->bytes.failed ? ROW_NO_MEMORY : ROW_COMPLETE;
}

ht_string csv_row_cell(const csv_row *row, size_t index) {
    const size_t start = index ? row->ends.items[index - 1] : 0;
    return (ht_string){string_in(&row->bytes).data + start, row->ends.items[index] - start};
}

size_t csv_row_width(const csv_row *row) {
    size_t width = row->ends.count;
    while (width && !csv_row_cell(row, width - 1).length) {
        width--;
    }
    return width;
}
