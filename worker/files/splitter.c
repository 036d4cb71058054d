#include "worker/files/splitter.h"

static const char BOM[] = "\xef\xbb\xbf";

static bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t';
}

/* White space after the limit is dropped, as the record may turn out to have ended before it. */
static void keep(splitter *split, const char *text, size_t length, bool blank) {
    if (split->discarding) {
        return;
    }
    const size_t room = split->limit - split->record.length;
    buffer_append(&split->record, text, length <= room ? length : room + !blank);
    if (split->record.length > split->limit) {
        split->ready = split->discarding = true;
    }
}

/* Most of the bytes between a record's strings come this way, so it spares them a call to memcpy. */
static inline void keep_byte(splitter *split, char byte, bool blank) {
    if (!split->discarding && split->record.length < split->limit) {
        buffer_put(&split->record, byte);
    } else {
        keep(split, &byte, 1, blank);
    }
}

static void start_record(splitter *split, split_state state) {
    split->state = state;
    split->record_line = split->lines + 1;
    split->record_column = split->column;
    split->depth = 0;
    split->last = '\0';
    split->pretty = split->indented = false;
}

static void end_record(splitter *split) {
    buffer *record = &split->record;
    if (record->length >= strlen(BOM) && memcmp(record->data, BOM, strlen(BOM)) == 0) {
        buffer_consume(record, strlen(BOM)); /* Files joined by cat have one each. */
    }
    size_t content = record->length;
    while (content && is_blank(record->data[content - 1])) {
        content--;
    }
    if (split->json || !content) {
        record->length = content;
    }
    split->ready = content > 0;
    split->started = true;
    split->discarding = false;
    split->state = SPLIT_BETWEEN;
}

/* A first line that stops after a whole value or within a string is not how anyone breaks JSON over lines. */
static bool line_ends_record(const splitter *split) {
    const bool first_line = split->lines + 1 == split->record_line;
    if (split->state != SPLIT_VALUE) {
        return !split->pretty;
    }
    return split->depth == 0 || (first_line && !is_one_of(split->last, "{[,:"));
}

static bool line_starts_record(const splitter *split, char byte) {
    const bool value_is_due = is_one_of(split->last, ":[") || (split->last == ',' && (split->arrays & 1U));
    if (byte == '{' && split->column <= split->record_column) {
        return !split->pretty || split->indented || !value_is_due;
    }
    if (split->pretty) {
        return false;
    }
    return !is_one_of(byte, value_is_due ? "\"{[]-0123456789tfn" : "\",:}]");
}

/* Each step returns whether it took the byte. If not, the next state sees it again. */

static bool step_between(splitter *split, char byte) {
    if (!split->json) {
        start_record(split, SPLIT_LINE);
        return false;
    }
    if (is_blank(byte) || is_one_of(byte, ",\x1e") || is_one_of(byte, BOM)) {
        return true;
    }
    if (byte == ']' && split->array_line) {
        split->array_line = 0;
        return true;
    }
    if (byte == '[' && !split->array_line) {
        start_record(split, SPLIT_BRACKET);
        return true;
    }
    start_record(split, byte == '{' || split->array_line ? SPLIT_VALUE : SPLIT_LINE);
    return false;
}

static bool step_bracket(splitter *split, char byte) {
    if (is_blank(byte)) {
        return true;
    }
    if (byte == '{' || (byte == ']' && !split->started)) {
        split->array_line = split->record_line;
        split->state = SPLIT_BETWEEN;
        return false;
    }
    keep_byte(split, '[', false);
    split->depth = split->arrays = 1;
    split->last = '[';
    split->pretty = split->lines + 1 > split->record_line;
    split->state = SPLIT_VALUE;
    return false;
}

static bool step_newline(splitter *split) {
    if (line_ends_record(split)) {
        end_record(split);
        return true;
    }
    if (split->lines + 1 == split->record_line) {
        split->pretty = split->depth == 1 && is_one_of(split->last, "{[");
    }
    keep_byte(split, '\n', true);
    split->state = SPLIT_INDENT;
    return true;
}

static bool step_value(splitter *split, char byte) {
    if (split->depth == 0 && (byte == ',' || byte == ']')) {
        end_record(split); /* An element of the array that is not an object. */
        return false;
    }
    keep_byte(split, byte, is_blank(byte));
    if (!is_blank(byte)) {
        split->last = byte;
    }
    if (byte == '"') {
        split->state = SPLIT_STRING;
    } else if (byte == '{' || byte == '[') {
        split->depth++;
        split->arrays = split->arrays << 1U | (byte == '[');
    } else if ((byte == '}' || byte == ']') && split->depth) {
        split->arrays >>= 1U;
        split->state = --split->depth ? SPLIT_VALUE : SPLIT_CLOSED;
    }
    return true;
}

static bool step_indent(splitter *split, char byte) {
    if (is_blank(byte)) {
        keep_byte(split, byte, true);
        return true;
    }
    if (line_starts_record(split, byte)) {
        end_record(split);
    } else {
        split->indented |= split->column > split->record_column;
        split->state = SPLIT_VALUE;
    }
    return false;
}

/* Rubbish after a value belongs to its record, so that a line gets one answer. */
static bool step_closed(splitter *split, char byte) {
    if (byte == ' ' || byte == '\t' || (byte == ',' && !split->array_line)) {
        return true;
    }
    if (byte == '\n' || byte == '{' || split->array_line || is_one_of(byte, BOM)) {
        end_record(split);
    } else {
        split->state = SPLIT_LINE;
    }
    return false;
}

static bool step(splitter *split, char byte) {
    switch (split->state) {
    case SPLIT_BETWEEN:
        return step_between(split, byte);
    case SPLIT_BRACKET:
        return step_bracket(split, byte);
    case SPLIT_VALUE:
        return byte == '\n' ? step_newline(split) : step_value(split, byte);
    case SPLIT_INDENT:
        return step_indent(split, byte);
    case SPLIT_CLOSED:
        return step_closed(split, byte);
    case SPLIT_LINE:
        end_record(split); /* Only a line end is left to a step. */
        return true;
    default:
        if (byte == '\n') {
            return step_newline(split);
        }
        keep_byte(split, byte, false);
        if (split->state == SPLIT_ESCAPE) {
            split->state = SPLIT_STRING;
        } else {
            split->state = byte == '"' ? SPLIT_VALUE : SPLIT_ESCAPE;
        }
        return true;
    }
}

/* How many bytes there are that cannot change the state. */
static size_t plain_run(const splitter *split, const char *text, size_t length) {
    size_t run = 0;
    if (split->state == SPLIT_LINE) {
        const char *end = memchr(text, '\n', length);
        run = end ? (size_t)(end - text) : length;
    } else if (split->state == SPLIT_STRING) {
        while (run < length && text[run] != '"' && text[run] != '\\' && text[run] != '\n') {
            run++;
        }
    }
    return run;
}

static void forget_record(splitter *split) {
    if (split->ready) {
        split->ready = false;
        split->record.length = 0;
    }
}

size_t splitter_feed(splitter *split, const char *text, size_t length) {
    forget_record(split);
    size_t at = 0;
    while (at < length && !split->ready) {
        const size_t run = plain_run(split, text + at, length - at);
        if (run) {
            keep(split, text + at, run, false);
            split->column += run;
            at += run;
        } else if (step(split, text[at])) {
            split->lines += text[at] == '\n';
            split->column = text[at] == '\n' ? 0 : split->column + 1;
            at++;
        }
    }
    return at;
}

void splitter_finish(splitter *split) {
    forget_record(split);
    if (split->state == SPLIT_BRACKET) {
        buffer_put(&split->record, '[');
    }
    end_record(split);
}
