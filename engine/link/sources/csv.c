/* A user's table, with the columns id, name, type and synonyms in any order. */
#include "engine/link/sources/source.h"
#include "engine/text/utf8.h"

#include <csv.h>
#include <stdlib.h>
#include <strings.h>

enum { ID, NAME, TYPE, SYNONYMS, COLUMN_COUNT };

static const struct {
    const char *heading;
    int column;
} HEADINGS[] = {{"id", ID}, {"name", NAME}, {"type", TYPE}, {"synonyms", SYNONYMS}, {"synonym", SYNONYMS}};

typedef struct {
    ht_source *source;
    struct csv_parser parser;
    HT_ARRAY(char) text; /* The row's cells, end to end. */
    HT_ARRAY(ht_range) cells;
    uint64_t first_line; /* Of the row. */
    size_t width;        /* Of the header; 0 until it is read. */
    size_t positions[COLUMN_COUNT];
} table;

static ht_string cell_at(const table *csv, size_t position) {
    if (position >= csv->cells.count) {
        return ht_string_of("");
    }
    ht_range range = ht_utf8_trim((ht_string){csv->text.items, csv->text.count}, csv->cells.items[position]);
    return (ht_string){csv->text.items + range.start, range.end - range.start};
}

static bool is_empty_from(const table *csv, size_t first) {
    for (size_t i = first; i < csv->cells.count; i++) {
        if (cell_at(csv, i).length > 0) {
            return false;
        }
    }
    return true;
}

/* COLUMN_COUNT for a heading that means nothing here. */
static int column_of(ht_string heading) {
    for (size_t i = 0; i < sizeof HEADINGS / sizeof *HEADINGS; i++) {
        const char *known = HEADINGS[i].heading;
        if (strlen(known) == heading.length && strncasecmp(known, heading.data, heading.length) == 0) {
            return HEADINGS[i].column;
        }
    }
    return COLUMN_COUNT;
}

static void read_header(table *csv) {
    for (int column = 0; column < COLUMN_COUNT; column++) {
        csv->positions[column] = SIZE_MAX;
    }
    for (size_t i = 0; i < csv->cells.count; i++) {
        ht_string heading = cell_at(csv, i);
        int column = column_of(heading);
        if (column < COLUMN_COUNT && csv->positions[column] != SIZE_MAX) {
            ht_source_fail(csv->source, "the header has \"%.*s\" twice", (int)heading.length, heading.data);
        } else if (column < COLUMN_COUNT) {
            csv->positions[column] = i;
        }
        if (heading.length > 0) {
            csv->width = i + 1;
        }
    }
    if (csv->positions[ID] == SIZE_MAX || csv->positions[NAME] == SIZE_MAX) {
        ht_source_fail(csv->source, "this is no publisher's format that headtail knows, and as a table it must start "
                                    "with a header that has the columns id and name");
    }
}

/* Where files were joined, the next one's header comes as a row, and may have other columns. */
static bool is_header(const table *csv) {
    bool has_id = false, has_name = false;
    for (size_t i = 0; i < csv->cells.count; i++) {
        int column = column_of(cell_at(csv, i));
        has_id |= column == ID;
        has_name |= column == NAME;
    }
    if (has_id && has_name) {
        return true;
    }
    /* One that lacks either is still a header, so that it is refused. */
    return column_of(cell_at(csv, csv->positions[ID])) != COLUMN_COUNT &&
           column_of(cell_at(csv, csv->positions[NAME])) != COLUMN_COUNT;
}

static void read_entry(table *csv) {
    ht_string id = cell_at(csv, csv->positions[ID]), name = cell_at(csv, csv->positions[NAME]);
    if (!is_empty_from(csv, csv->width)) {
        ht_source_fail(csv->source, "the row has more cells than the header's %zu; put quotes around one with '%c'",
                       csv->width, csv_get_delim(&csv->parser));
    } else if (id.length == 0 || name.length == 0) {
        ht_source_fail(csv->source, "the row has no %s", id.length ? "name" : "id");
    } else {
        ht_builder_entry(csv->source->builder, "", id, name, cell_at(csv, csv->positions[TYPE]));
        ht_builder_names(csv->source->builder, cell_at(csv, csv->positions[SYNONYMS]), '|', HT_RANK_SYNONYM);
    }
}

static void take_cell(void *data, size_t length, void *context) {
    table *csv = context;
    ht_range range = {(uint32_t)csv->text.count, (uint32_t)(csv->text.count + length)};
    if (!ht_array_reserve(&csv->text, length + 1) || !ht_array_push(&csv->cells, range)) {
        ht_source_fail_memory(csv->source);
    } else if (length > 0) {
        memcpy(csv->text.items + csv->text.count, data, length);
        csv->text.count += length;
    }
}

static void take_row(int terminator, void *context) {
    (void)terminator;
    table *csv = context;
    if (!csv->source->failed && !is_empty_from(csv, 0)) {
        if (csv->width == 0 || is_header(csv)) {
            read_header(csv);
        } else {
            read_entry(csv);
        }
    }
    csv->text.count = 0;
    csv->cells.count = 0;
    csv->first_line = csv->source->line_number + 1;
}

/* Spreadsheets write semicolons where the comma is the decimal mark. A header has only the one that it uses. */
static unsigned char find_delimiter(ht_string header) {
    size_t at = strcspn(header.data, ",;\t");
    return at < header.length ? (unsigned char)header.data[at] : ',';
}

static void parse(table *csv, ht_string text) {
    if (csv_parse(&csv->parser, text.data, text.length, take_cell, take_row, csv) == text.length) {
        return;
    }
    if (csv_error(&csv->parser) == CSV_EPARSE) {
        ht_source_fail(csv->source, "a quote is out of place; quote the whole cell, and double a quote within it");
    } else {
        ht_source_fail_memory(csv->source);
    }
}

/* Most rows have no quotes, and libcsv is several times slower than splitting them. */
static void split(table *csv, ht_string line) {
    for (size_t start = 0; start <= line.length;) {
        const char *found = memchr(line.data + start, csv_get_delim(&csv->parser), line.length - start);
        size_t end = found ? (size_t)(found - line.data) : line.length;
        take_cell((void *)(line.data + start), end - start, csv);
        start = end + 1;
    }
    take_row('\n', csv);
}

static void read_line(table *csv, ht_string line) {
    bool starts_row = csv->first_line == csv->source->line_number;
    if (starts_row && !memchr(line.data, '"', line.length)) {
        split(csv, line);
    } else {
        parse(csv, line);
        parse(csv, ht_string_of("\n"));
    }
}

void ht_read_csv(ht_source *source) {
    table csv = {.source = source, .first_line = source->line_number};
    csv_init(&csv.parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_blk_size(&csv.parser, 1U << 16U);
    csv_set_delim(&csv.parser, find_delimiter(source->line));
    /* Excel's way to name the delimiter. */
    bool more = !ht_starts_with(source->line, "sep=") || ht_source_next_line(source);
    while (more) {
        read_line(&csv, source->line);
        more = ht_source_next_line(source);
    }
    if (csv_fini(&csv.parser, take_cell, take_row, &csv) != 0) {
        source->line_number = csv.first_line;
        ht_source_fail(source, "a quote is never closed");
    }
    if (csv.width == 0) {
        ht_source_fail(source, "the table has no header");
    }
    csv_free(&csv.parser);
    free(csv.text.items);
    free(csv.cells.items);
}
