/*
 * CSV and TSV as spreadsheets save them. Each row becomes a JSON object with the header's names.
 *
 * Nothing is guessed from the look of the data: the header is the row that has the columns which input.text names, and
 * the delimiter is the one with which it has them.
 */
#include <stdlib.h>
#include <strings.h>

#include "worker/base/sanitize.h"
#include "worker/base/unicode.h"
#include "worker/files/csv_row.h"
#include "worker/files/parser.h"
#include "worker/formats/value_tree.h"

/* The header is looked for in this much of a file. */
enum { HEADER_BYTES = 1 << 20, NAMES_SHOWN = 20 };

static const char DELIMITERS[] = ",;\t|";

/* The place within a row that was too large. */
typedef enum { DISCARD_NONE, DISCARD_CELL_START, DISCARD_UNQUOTED, DISCARD_QUOTED, DISCARD_AFTER_QUOTE } discard_state;

typedef struct {
    csv_row header, row;
    ht_string *names; /* Of the header's columns, in the records. */
    bool row_started;
    unsigned char delimiter;
    size_t taken;  /* Of the file's text. */
    uint64_t line; /* How many lines that was. */
    discard_state discarding;
    buffer json;
    rejection fault;
} csv_file;

static ht_string column_name(const csv_row *header, size_t index) {
    static const char *const padding[] = {UTF8_BOM, "\xC2\xA0"};
    ht_string name = string_trimmed(csv_row_cell(header, index));
    for (size_t i = 0; i < sizeof padding / sizeof *padding; i++) {
        const ht_string pad = string_of(padding[i]);
        if (string_starts_with(name, pad)) {
            name = (ht_string){name.data + pad.length, name.length - pad.length};
        }
        if (name.length >= pad.length && memcmp(name.data + name.length - pad.length, pad.data, pad.length) == 0) {
            name.length -= pad.length;
        }
    }
    return name;
}

static bool equal_but_for_case(ht_string a, ht_string b) {
    return a.length == b.length && strncasecmp(a.data, b.data, a.length) == 0;
}

static size_t count_named(const csv_row *header, ht_string name, bool (*equal)(ht_string, ht_string)) {
    size_t count = 0;
    for (size_t i = 0; i < header->ends.count; i++) {
        count += equal(column_name(header, i), name);
    }
    return count;
}

/* ---- The header ---- */

typedef struct {
    size_t offset, columns_found, cell_count;
    uint64_t line;
    unsigned char delimiter;
} header_candidate;

/* Tries the row at the start of `text` with each delimiter, and keeps in `best` what beats it. */
static void try_header(csv_row *row, ht_string text, name_list columns, header_candidate place,
                       header_candidate *best) {
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        csv_row_start(row, (unsigned char)*delimiter, '"');
        if (csv_row_parse(row, text, true) != ROW_COMPLETE) {
            continue;
        }
        place.delimiter = (unsigned char)*delimiter;
        place.cell_count = row->ends.count;
        place.columns_found = 0;
        for (size_t i = 0; i < columns.count; i++) {
            place.columns_found += count_named(row, columns.items[i], equal_but_for_case) > 0;
        }
        /* Of rows that have the same columns, the first is the header. If none has any, the widest is shown. */
        const bool comparable = place.offset == best->offset || !place.columns_found;
        if (place.columns_found > best->columns_found ||
            (place.columns_found == best->columns_found && comparable && place.cell_count > best->cell_count)) {
            *best = place;
        }
    }
}

bool csv_is_header(ht_string line, name_list columns) {
    csv_row row = {0};
    header_candidate best = {0};
    try_header(&row, line, columns, (header_candidate){0}, &best);
    csv_row_free(&row);
    return best.columns_found && best.cell_count > 1;
}

static void explain_no_header(const csv_row *widest, name_list columns, failure *error) {
    buffer text = {0};
    for (size_t i = 0; i < columns.count; i++) {
        buffer_printf(&text, "%s\"%.*s\"", i ? " or " : "", (int)columns.items[i].length, columns.items[i].data);
    }
    buffer_print(&text, ". Name the column of the text in input.text; the likeliest header has: ");
    for (size_t i = 0; i < widest->ends.count && i < NAMES_SHOWN; i++) {
        const ht_string name = column_name(widest, i);
        buffer_printf(&text, "%s%.40s", i ? ", " : "", sanitized_excerpt(name.data, name.length).text);
    }
    fail(error, "none of its first %d lines is a header with the column %s", CSV_HEADER_LINES, buffer_text(&text));
    buffer_free(&text);
}

static bool check_header(const csv_row *header, name_list columns, failure *error) {
    if (utf8_valid_length(string_in(&header->bytes)) < header->bytes.length) {
        return fail(error, "its header is not UTF-8: save the file as \"CSV UTF-8\", or convert it with iconv");
    }
    for (size_t i = 0; i < columns.count; i++) {
        const size_t exact = count_named(header, columns.items[i], strings_equal);
        if (exact != 1 && count_named(header, columns.items[i], equal_but_for_case) > 1) {
            return fail(error, "its header has the column \"%.*s\" twice", (int)columns.items[i].length,
                        columns.items[i].data);
        }
    }
    return true;
}

/* The column "ID" serves the path `id`, unless another column has exactly that name. */
static bool name_columns(csv_file *self, name_list fields) {
    const csv_row *header = &self->header;
    self->names = calloc(header->ends.count, sizeof *self->names);
    if (!self->names) {
        return false;
    }
    for (size_t i = 0; i < header->ends.count; i++) {
        self->names[i] = column_name(header, i);
    }
    for (const ht_string *field = fields.items; field != fields.items + fields.count; field++) {
        if (count_named(header, *field, strings_equal)) {
            continue;
        }
        for (size_t i = 0; i < header->ends.count; i++) {
            if (equal_but_for_case(self->names[i], *field)) {
                self->names[i] = *field;
                break;
            }
        }
    }
    return true;
}

/* READ_RECORD once the header has been taken. */
static read_outcome read_header(csv_file *self, file_content *file, failure *error) {
    const name_list columns = file->options->columns;
    const ht_string text = string_in(&file->text);
    header_candidate best = {0}, place = {0};
    while (best.columns_found < columns.count && place.line < CSV_HEADER_LINES && place.offset < text.length) {
        const ht_string rest = {text.data + place.offset, text.length - place.offset};
        const char *newline = memchr(rest.data, '\n', rest.length);
        if (!newline && !file->ended) {
            break;
        }
        try_header(&self->header, rest, columns, place, &best);
        place.offset = newline ? (size_t)(newline + 1 - text.data) : text.length;
        place.line++;
    }
    const bool seen_enough = file->ended || place.line == CSV_HEADER_LINES || text.length > HEADER_BYTES;
    if (best.columns_found < columns.count && !seen_enough) {
        return READ_WAIT;
    }
    if (file->ended && !string_trimmed(text).length) {
        return READ_END;
    }
    /* With one column, a comma in a text that is not quoted can only be text. */
    self->delimiter = best.cell_count > 1 ? best.delimiter : NO_DELIMITER;
    csv_row_start(&self->header, self->delimiter, '"');
    if (csv_row_parse(&self->header, (ht_string){text.data + best.offset, text.length - best.offset}, true) ==
        ROW_NO_MEMORY) {
        return read_out_of_memory(error);
    }
    if (!best.columns_found) {
        explain_no_header(&self->header, columns, error);
        return READ_FAILED;
    }
    if (!check_header(&self->header, columns, error)) {
        return READ_FAILED;
    }
    if (!name_columns(self, file->options->fields)) {
        return read_out_of_memory(error);
    }
    self->taken = best.offset + self->header.length;
    self->line = best.line + self->header.line_count;
    return READ_RECORD;
}

/* ---- The rows ---- */

static ht_string rest_of(const csv_file *self, const file_content *file) {
    return (ht_string){string_in(&file->text).data + self->taken, file->text.length - self->taken};
}

/* A quote opens only at the start of a cell, and never in TSV, so that a stray one cannot swallow the later rows. */
static discard_state discard_byte(discard_state state, unsigned char byte, unsigned char delimiter) {
    if (state == DISCARD_QUOTED) {
        return byte == '"' ? DISCARD_AFTER_QUOTE : DISCARD_QUOTED;
    }
    if (byte == '\n') {
        return DISCARD_NONE;
    }
    if (byte == delimiter || (state == DISCARD_CELL_START && (byte == ' ' || byte == '\t'))) {
        return DISCARD_CELL_START;
    }
    if (byte == '"' && state != DISCARD_UNQUOTED && delimiter != '\t') {
        return DISCARD_QUOTED;
    }
    return DISCARD_UNQUOTED;
}

/* Passes over the rest of a row that is too large for libcsv to hold. */
static void discard(csv_file *self, ht_string text) {
    for (size_t i = 0; i < text.length && self->discarding != DISCARD_NONE; i++, self->taken++) {
        self->line += text.data[i] == '\n';
        self->discarding = discard_byte(self->discarding, (unsigned char)text.data[i], self->delimiter);
    }
}

/* Files that were joined by cat have a header each. */
static bool repeats_header(const csv_file *self) {
    if (self->row.ends.count != self->header.ends.count || self->delimiter == NO_DELIMITER) {
        return false;
    }
    for (size_t i = 0; i < self->row.ends.count; i++) {
        if (!strings_equal(column_name(&self->row, i), column_name(&self->header, i))) {
            return false;
        }
    }
    return true;
}

static bool check_row(csv_file *self) {
    const csv_row *row = &self->row;
    if (csv_row_width(row) > self->header.ends.count) {
        return reject(&self->fault, REJECT_INVALID_CSV,
                      "the row has %zu cells and the header %zu: a text that holds the delimiter needs quotes",
                      csv_row_width(row), self->header.ends.count);
    }
    if (utf8_valid_length(string_in(&row->bytes)) < row->bytes.length) {
        return reject(&self->fault, REJECT_INVALID_UTF8,
                      "the row is not UTF-8: save the file as \"CSV UTF-8\", or convert it with iconv");
    }
    return true;
}

/* An empty cell is null. A row may stop early, and then lacks the later fields. */
static void write_json(csv_file *self) {
    buffer *out = &self->json;
    scratch_clear(out);
    buffer_put(out, '{');
    for (size_t i = 0; i < self->row.ends.count && i < self->header.ends.count; i++) {
        const ht_string name = self->names[i], cell = csv_row_cell(&self->row, i);
        if (!name.length) {
            continue;
        }
        buffer_print(out, out->length > 1 ? "," : "");
        buffer_json_string(out, name.data, name.length);
        buffer_put(out, ':');
        if (cell.length) {
            buffer_json_string(out, cell.data, cell.length);
        } else {
            buffer_print(out, "null");
        }
    }
    buffer_put(out, '}');
}

/* Most TSV has no quoting, and hand-made CSV has the odd inch mark. So a line whose quotes are not CSV's is read again
 * with them as text, and is good if it then has the header's cells. Either way only that line is used up. */
static bool read_quotes_as_text(csv_file *self, ht_string text, row_status status) {
    const bool may_be_text = self->delimiter == '\t' || (status == ROW_BAD_QUOTE && self->row.line_count == 1);
    const char *newline = memchr(text.data, '\n', text.length);
    if (newline) {
        text.length = (size_t)(newline + 1 - text.data);
    }
    csv_row_start(&self->row, self->delimiter, NO_QUOTE);
    const bool parsed = csv_row_parse(&self->row, text, true) == ROW_COMPLETE;
    if (parsed && may_be_text && self->row.ends.count == self->header.ends.count) {
        return true;
    }
    return reject(&self->fault, REJECT_INVALID_CSV,
                  "a quote in the row is not closed, or stands inside a cell: quote the whole cell, and double the "
                  "quotes within it");
}

static read_outcome next_row(csv_file *self, file_content *file, file_record *record, failure *error) {
    const size_t limit = file->options->limits.max_bytes;
    const ht_string text = rest_of(self, file);
    if (!self->row_started) {
        csv_row_start(&self->row, self->delimiter, '"');
        self->row_started = true;
    }
    row_status status = csv_row_parse(&self->row, text, file->ended);
    if (status == ROW_NO_MEMORY) {
        return read_out_of_memory(error);
    }
    if (status == ROW_INCOMPLETE && text.length <= limit) {
        return READ_WAIT;
    }
    self->row_started = false;
    *record = (file_record){.data = "", .json = true, .line = self->line + 1};
    if (status == ROW_INCOMPLETE && (self->delimiter != '\t' || !self->row.line_count)) {
        record->too_large = true;
        self->discarding = DISCARD_CELL_START;
        return READ_RECORD;
    }
    const bool readable = status == ROW_COMPLETE || read_quotes_as_text(self, text, status);
    self->taken += self->row.length;
    self->line += self->row.line_count;
    if (!readable || !check_row(self)) {
        record->fault = &self->fault;
        return READ_RECORD;
    }
    write_json(self);
    if (self->json.failed) {
        return read_out_of_memory(error);
    }
    record->data = self->json.data;
    record->length = self->json.length;
    record->too_large = record->length > limit;
    return READ_RECORD;
}

static bool holds_no_record(const csv_file *self, const file_record *record) {
    if (record->fault || record->too_large) {
        return false;
    }
    return !string_trimmed(string_in(&self->row.bytes)).length || repeats_header(self);
}

static read_outcome next_record(void *state, file_content *file, file_record *record, failure *error) {
    csv_file *self = state;
    if (!self->names) {
        const read_outcome outcome = read_header(self, file, error);
        if (outcome != READ_RECORD) {
            return outcome;
        }
    }
    discard(self, rest_of(self, file));
    while (self->taken < file->text.length) {
        const read_outcome outcome = next_row(self, file, record, error);
        if (outcome == READ_WAIT) {
            break;
        }
        if (outcome == READ_FAILED || !holds_no_record(self, record)) {
            return outcome;
        }
    }
    buffer_consume(&file->text, self->taken);
    self->taken = 0;
    return file->ended ? READ_END : READ_WAIT;
}

static void destroy(void *state) {
    csv_file *self = state;
    csv_row_free(&self->header);
    csv_row_free(&self->row);
    free(self->names);
    buffer_free(&self->json);
}

const file_parser csv_parser = {sizeof(csv_file), next_record, destroy};
