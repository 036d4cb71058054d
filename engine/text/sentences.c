/* Finds the places where a sentence could end: line breaks, and marks with the quotes and citations that trail them.
 * sentence_ends.c judges the marks. Every look ahead is either bounded or not repeated, so time is linear. */
#include "engine/text/sentences.h"

#include "engine/text/lists.h"
#include "engine/text/scan.h"
#include "engine/text/sentence_ends.h"

enum {
    LONGEST_BRACKETED = 300, /* In bytes. A bracket that stays open for longer protects nothing. */
    LONGEST_CITATION = 32,   /* In bytes. */
    LINE_SEPARATOR = 0x2028,
    PARAGRAPH_SEPARATOR = 0x2029,
};

typedef struct {
    size_t end;
    bool breaks;
} gap;

/* Stops that have no other use, and need no space after them: CJK, Arabic, Devanagari, Ethiopic. */
static bool is_certain_stop(uint32_t code) {
    return code == 0x3002 || code == 0xff01 || code == 0xff1f || code == 0xff61 || code == 0x61f || code == 0x6d4 ||
           code == 0x964 || code == 0x965 || code == 0x1362;
}

static bool is_stop(uint32_t code) {
    return code == '.' || code == '?' || code == '!' || code == 0x2026 || is_certain_stop(code);
}

static bool is_closer(uint32_t code) {
    return code == ')' || code == ']' || code == 0x2019 || code == 0x201d || code == 0x3009 || code == 0x300b ||
           code == 0x300d || code == 0x300f || code == 0x3011 || code == 0xff09;
}

/* German closes with the quotes that English and Chinese open with. */
static bool is_closer_or_quote(uint32_t code) {
    return is_closer(code) || code == '"' || code == '\'' || code == 0x2018 || code == 0x201c || code == 0xab ||
           code == 0xbb || code == 0x2039 || code == 0x203a;
}

static bool is_in_citation(uint32_t code) {
    return ht_is_digit(code) || code == ',' || code == '-' || code == 0x2013 || code == '[' || code == ']' ||
           ht_is_superscript_digit(code);
}

static gap read_gap(ht_string text, size_t start, ht_newlines newlines) {
    size_t end = ht_skip_while(text, start, ht_is_space);
    size_t lines = 0;
    for (size_t offset = start; offset < end;) {
        uint32_t code = ht_utf8_next(text.data, &offset);
        lines += code == '\n' || (code == '\r' && ht_character_at(text, offset) != '\n') || code == 0x85 ||
                 code == LINE_SEPARATOR;
        lines += code == PARAGRAPH_SEPARATOR ? 2 : 0;
    }
    if (end == text.length || lines > 1) {
        return (gap){end, true};
    }
    return (gap){end, lines == 1 && (newlines == HT_NEWLINES_BREAK || ht_line_break_parts_items(text, start, end))};
}

/* The "12,13" of "in cells.12,13 The", or a "[4]" in that place. Not the 5 of "0.5" or of "p.5". */
static size_t skip_citation(ht_string text, ht_stop stop) {
    const unsigned char *before = (const unsigned char *)text.data + stop.marks;
    bool after_word = stop.marks - stop.sentence > 3 && !ht_is_digit(before[-1]) && before[-1] > ' ' &&
                      before[-2] > ' ' && before[-3] > ' ';
    if (!after_word && ht_character_at(text, stop.end) != '[') {
        return stop.end;
    }
    size_t end = stop.end;
    while (end - stop.end < LONGEST_CITATION && is_in_citation(ht_character_at(text, end))) {
        ht_utf8_next(text.data, &end);
    }
    bool whole = ht_character_at(text, stop.end) != ',' && text.data[end - 1] != ',' && text.data[end - 1] != '-';
    return whole && ht_is_space(ht_character_at(text, end)) ? end : stop.end;
}

/* Moves past the stop at *offset. True if the sentence ends there. */
static bool read_stop(ht_string text, size_t sentence, bool in_brackets, size_t *offset) {
    ht_stop stop = {.sentence = sentence, .marks = *offset, .marks_end = ht_skip_while(text, *offset, is_stop)};
    size_t last_mark = stop.marks_end;
    if (is_certain_stop(ht_utf8_previous(text.data, &last_mark))) {
        *offset = ht_skip_while(text, stop.marks_end, is_closer);
        return true;
    }
    if (in_brackets) {
        *offset = stop.marks_end;
        return false;
    }
    stop.end = ht_skip_while(text, stop.marks_end, is_closer_or_quote);
    stop.end = skip_citation(text, stop);
    stop.next = ht_skip_while(text, stop.end, ht_is_space);
    *offset = stop.end;
    return ht_stop_ends_sentence(text, stop);
}

/* Where the bracket at `open` closes, or 0. No sentence ends within "(J. Biol. Chem. 270, 1995)". */
static size_t closing_bracket(ht_string text, size_t open) {
    char opener = text.data[open];
    char closer = opener == '(' ? ')' : ']';
    size_t depth = 0;
    for (size_t offset = open; offset < text.length && offset - open < LONGEST_BRACKETED; offset++) {
        depth += text.data[offset] == opener;
        if (text.data[offset] == closer && --depth == 0) {
            return offset;
        }
    }
    return 0;
}

/* Most of a text: letters, digits, and single spaces between them. */
static size_t skip_plain(ht_string text, size_t offset) {
    for (; offset + 1 < text.length; offset++) {
        unsigned char byte = (unsigned char)text.data[offset];
        bool letter = ht_is_ascii_letter(byte) || ht_is_digit(byte);
        unsigned char next = (unsigned char)text.data[offset + 1];
        if (!letter && !(byte == ' ' && next > ' ' && next < 0x80)) {
            break;
        }
    }
    return offset;
}

static size_t sentence_end(ht_string text, size_t start, ht_newlines newlines) {
    size_t bracket_end = 0;
    size_t next_bracket = start + 1; /* A sentence that starts with a bracket may be several. */
    for (size_t offset = start; (offset = skip_plain(text, offset)) < text.length;) {
        uint32_t code = ht_character_at(text, offset);
        if (ht_is_space(code)) {
            gap space = read_gap(text, offset, newlines);
            if (space.breaks) {
                return offset;
            }
            offset = space.end;
        } else if (is_stop(code)) {
            size_t after_marks = ht_skip_while(text, offset, is_stop);
            if (read_stop(text, start, after_marks < bracket_end, &offset)) {
                return offset;
            }
        } else {
            if ((code == '(' || code == '[') && offset >= next_bracket) {
                bracket_end = closing_bracket(text, offset);
                next_bracket = bracket_end ? bracket_end : offset + LONGEST_BRACKETED / 10;
            }
            ht_utf8_next(text.data, &offset);
        }
    }
    return text.length;
}

bool ht_next_sentence(ht_string text, ht_newlines newlines, size_t *cursor, ht_range *sentence) {
    size_t start = *cursor = ht_skip_while(text, *cursor, ht_is_space);
    if (start >= text.length) {
        return false;
    }
    *cursor = sentence_end(text, start, newlines);
    *sentence = (ht_range){(uint32_t)start, (uint32_t)*cursor};
    return true;
}
