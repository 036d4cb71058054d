/*
 * A field is drawn a line at a time. Each entity that touches the line gets a bracket, and the brackets are
 * placed under the text shortest first, each as high as it fits, so that an outer one comes to lie below all
 * that it contains:
 *
 *     The IL-2 receptor alpha gene
 *         └──┘ protein
 *         └──────── DNA ─────────┘
 */
#include "worker/display/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "worker/base/array.h"
#include "worker/base/sanitize.h"

enum { MIN_COLUMNS = 20, DEFAULT_COLUMNS = 100, MAX_COLUMNS = 400 };

/* These of the 256 colours can be read on both black and white. */
static const int COLOURS[] = {33, 208, 35, 170, 203, 37, 136, 99, 106, 168, 67, 173};
static const char RESET[] = "\x1b[0m";

typedef struct {
    const ht_entity *entity;
    const ht_concept *concept; /* May be NULL. */
    int left, right;           /* The bracket's columns; the right one is exclusive. */
    bool opens, closes;
    int label, label_width;
    int row;
} bracket;

typedef struct {
    char taken[MAX_COLUMNS + 1];
} bracket_row;

typedef struct {
    buffer *out;
    terminal_style style;
    ht_string text;
    size_t start, end;   /* Of the line, in bytes. */
    ARRAY(int) columns;  /* For each of its bytes, and for its end. */
    ARRAY(bracket) open; /* Of the entities that touch it. */
    ARRAY(bracket_row) rows;
} drawing;

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

terminal_style terminal_style_of(int descriptor) {
    struct winsize size = {0};
    const char *asked = getenv("COLUMNS"), *term = getenv("TERM");
    long columns = asked ? strtol(asked, NULL, 10) : 0;
    if (columns <= 0) {
        columns = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
    }
    const bool capable = isatty(descriptor) && !(term && strcmp(term, "dumb") == 0);
    return (terminal_style){.columns = columns > MAX_COLUMNS ? MAX_COLUMNS : (int)columns,
                            .colour = capable && !is_set("NO_COLOR")};
}

static void set_colour(const drawing *page, const char *type, bool bold) {
    if (!page->style.colour) {
        return;
    }
    size_t index = 0;
    while (index < page->style.type_count && strcmp(page->style.types[index], type) != 0) {
        index++;
    }
    if (index == page->style.type_count) {
        for (const char *letter = type; *letter; letter++) {
            index = index * 31 + (unsigned char)*letter;
        }
    }
    buffer_printf(page->out, "\x1b[%s38;5;%dm", bold ? "1;" : "", COLOURS[index % (sizeof COLOURS / sizeof *COLOURS)]);
}

static void reset_colour(const drawing *page) {
    buffer_print(page->out, page->style.colour ? RESET : "");
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static glyph glyph_at(const drawing *page, size_t at) {
    return is_blank(page->text.data[at]) ? (glyph){" ", 1, 1}
                                         : sanitized_glyph(page->text.data + at, page->text.length - at);
}

/* Ends the line at a newline, else after the last word that fits, else within a word that is too long for any. */
static bool measure_line(drawing *page) {
    size_t at = page->start, last_blank = page->start;
    int column = 0;
    page->columns.count = 0;
    while (at < page->text.length && page->text.data[at] != '\n') {
        const glyph next = glyph_at(page, at);
        last_blank = is_blank(page->text.data[at]) ? at : last_blank;
        if (column + next.width > page->style.columns) {
            break;
        }
        for (size_t i = 0; i < next.bytes; i++) {
            if (!array_push(&page->columns, column)) {
                return false;
            }
        }
        column += next.width;
        at += next.bytes;
    }
    const bool overflows = at < page->text.length && page->text.data[at] != '\n';
    page->end = overflows && last_blank > page->start ? last_blank : at;
    while (page->end > page->start && is_blank(page->text.data[page->end - 1])) {
        page->end--;
    }
    return array_push(&page->columns, column);
}

static int column_of(const drawing *page, size_t byte) {
    if (byte < page->start) {
        return page->columns.items[0];
    }
    return page->columns.items[(byte < page->end ? byte : page->end) - page->start];
}

/* Appends the type and the ids, if `out` is not NULL, and returns their width. */
static int write_label(buffer *out, const bracket *mark) {
    const size_t ids = mark->concept ? mark->concept->id_count : 0;
    const size_t words = 1 + ids + (mark->concept && mark->concept->watched);
    int width = 0;
    for (size_t i = 0; i < words; i++) {
        const char *word = mark->entity->type;
        if (i > 0) {
            word = i <= ids ? mark->concept->ids[i - 1] : "(watched)";
        }
        width += (i > 0) + sanitized_width(word, strlen(word));
        if (out) {
            buffer_append(out, " ", i > 0);
            sanitized_append(out, word, strlen(word));
        }
    }
    return width;
}

/* The label goes within the bracket, or else after it, or at the right edge before it. */
static void place_bracket(const drawing *page, bracket *mark) {
    const ht_entity *entity = mark->entity;
    mark->opens = entity->byte_start >= page->start;
    mark->closes = entity->byte_end <= page->end;
    mark->left = column_of(page, entity->byte_start);
    mark->right = column_of(page, entity->byte_end);
    mark->right += mark->right == mark->left;
    mark->label_width = write_label(NULL, mark);
    const int spare = mark->right - mark->left - mark->label_width;
    if (spare >= 2) {
        mark->label = mark->left + spare / 2;
    } else if (mark->right + 1 + mark->label_width > page->style.columns && mark->left > mark->label_width) {
        mark->label = mark->left - 1 - mark->label_width;
    } else {
        mark->label = mark->right + 1;
    }
}

static int first_column(const bracket *mark) {
    return mark->label < mark->left ? mark->label : mark->left;
}

static int end_column(const bracket *mark) {
    return mark->label > mark->right ? mark->label + mark->label_width : mark->right;
}

static int by_length(const void *a, const void *b) {
    const ht_entity *x = ((const bracket *)a)->entity, *y = ((const bracket *)b)->entity;
    const uint32_t first = x->byte_end - x->byte_start, second = y->byte_end - y->byte_start;
    return first != second ? (first > second) - (first < second) : (x > y) - (x < y);
}

static int by_position(const void *a, const void *b) {
    const bracket *x = a, *y = b;
    return x->row != y->row ? x->row - y->row : x->left - y->left;
}

/* A bracket takes one column more than it shows, to keep neighbours apart. */
static size_t cells_of(const bracket *mark) {
    return (size_t)((end_column(mark) < MAX_COLUMNS ? end_column(mark) : MAX_COLUMNS) + 1 - first_column(mark));
}

/* The first row from `row` on that has room, which it then takes. False: out of memory. */
static bool take_row(drawing *page, bracket *mark, size_t row) {
    while (row < page->rows.count && memchr(page->rows.items[row].taken + first_column(mark), 1, cells_of(mark))) {
        row++;
    }
    if (row == page->rows.count && !array_push(&page->rows, (bracket_row){{0}})) {
        return false;
    }
    memset(page->rows.items[row].taken + first_column(mark), 1, cells_of(mark));
    mark->row = (int)row;
    return true;
}

static bool stack_brackets(drawing *page) {
    int depths[MAX_COLUMNS + 1] = {0}; /* The rows down to the lowest bracket in each column; labels do not count. */
    page->rows.count = 0;
    for (size_t i = 0; i < page->open.count; i++) {
        bracket *mark = &page->open.items[i];
        place_bracket(page, mark);
        int depth = 0;
        for (int column = mark->left; column < mark->right; column++) {
            depth = depths[column] > depth ? depths[column] : depth;
        }
        if (!take_row(page, mark, (size_t)depth)) {
            return false;
        }
        for (int column = mark->left; column < mark->right; column++) {
            depths[column] = mark->row + 1;
        }
    }
    return true;
}

/* Each character takes the colour of the innermost entity that holds it. The brackets are shortest first. */
static void draw_words(const drawing *page) {
    const ht_entity *current = NULL;
    for (size_t at = page->start; at < page->end;) {
        const ht_entity *inner = NULL;
        for (size_t i = 0; page->style.colour && !inner && i < page->open.count; i++) {
            const ht_entity *entity = page->open.items[i].entity;
            inner = entity->byte_start <= at && at < entity->byte_end ? entity : NULL;
        }
        if (inner && inner != current) {
            set_colour(page, inner->type, true);
        } else if (inner != current) {
            reset_colour(page);
        }
        current = inner;
        const glyph next = glyph_at(page, at);
        buffer_print(page->out, next.form);
        at += next.bytes;
    }
    if (current) {
        reset_colour(page);
    }
    buffer_put(page->out, '\n');
}

static const char *stroke_at(const bracket *mark, int column) {
    const bool opens = mark->opens && column == mark->left, closes = mark->closes && column == mark->right - 1;
    const bool tight = mark->label == mark->left + 1;
    if (!tight && (column == mark->label - 1 || column == mark->label + mark->label_width)) {
        return " ";
    }
    if (opens) {
        return closes ? "╵" : "└";
    }
    return closes ? "┘" : "─";
}

static void draw_brackets(const drawing *page) {
    int column = 0;
    for (size_t i = 0; i < page->open.count; i++) {
        const bracket *mark = &page->open.items[i];
        buffer_repeat(page->out, " ", (size_t)(first_column(mark) - column));
        set_colour(page, mark->entity->type, false);
        for (column = first_column(mark); column < end_column(mark);) {
            if (column == mark->label && mark->label_width) {
                column += write_label(page->out, mark);
            } else {
                buffer_print(page->out, stroke_at(mark, column++));
            }
        }
        reset_colour(page);
        if (i + 1 == page->open.count || mark[1].row != mark->row) {
            buffer_put(page->out, '\n');
            column = 0;
        }
    }
}

static bool draw_line(drawing *page) {
    if (!page->open.count) {
        draw_words(page);
        return true;
    }
    qsort(page->open.items, page->open.count, sizeof(bracket), by_length);
    draw_words(page);
    if (!stack_brackets(page)) {
        return false;
    }
    qsort(page->open.items, page->open.count, sizeof(bracket), by_position);
    draw_brackets(page);
    return true;
}

/* Moves to the next line, and forgets the entities that end before it. */
static void start_line(drawing *page) {
    page->start = page->end;
    while (page->start < page->text.length && is_blank(page->text.data[page->start])) {
        page->start++;
    }
    size_t kept = 0;
    for (size_t i = 0; i < page->open.count; i++) {
        if (page->open.items[i].entity->byte_end > page->start) {
            page->open.items[kept++] = page->open.items[i];
        }
    }
    page->open.count = kept;
}

/* `next` counts the result's entities that have been drawn. */
static bool draw_field(drawing *page, const ht_result *result, uint32_t field, size_t *next) {
    page->text = result->fields[field];
    page->end = page->open.count = 0;
    for (start_line(page); page->start < page->text.length; start_line(page)) {
        if (!measure_line(page)) {
            return false;
        }
        for (; *next < result->entity_count; ++*next) {
            const ht_entity *entity = &result->entities[*next];
            if (entity->field > field || (entity->field == field && entity->byte_start >= page->end)) {
                break;
            }
            bracket mark = {.entity = entity};
            if (page->style.concept_of) {
                mark.concept = page->style.concept_of(result, *next);
            }
            if (entity->field == field && !array_push(&page->open, mark)) {
                return false;
            }
        }
        if (!draw_line(page)) {
            return false;
        }
    }
    return true;
}

void terminal_draw(buffer *out, terminal_style style, ht_string title, const ht_result *result) {
    style.columns = style.columns < MIN_COLUMNS ? MIN_COLUMNS : style.columns;
    style.columns = style.columns > MAX_COLUMNS ? MAX_COLUMNS : style.columns;
    drawing page = {.out = out, .style = style};
    if (title.length) {
        buffer_print(out, style.colour ? "\x1b[2m" : "");
        sanitized_append(out, title.data, title.length);
        reset_colour(&page);
        buffer_put(out, '\n');
    }
    size_t next = 0;
    for (uint32_t field = 0; field < result->field_count && !out->failed; field++) {
        out->failed |= !draw_field(&page, result, field, &next);
    }
    buffer_put(out, '\n');
    free(page.columns.items);
    free(page.open.items);
    free(page.rows.items);
}
