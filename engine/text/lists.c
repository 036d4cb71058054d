/* Wrapping can put a dash or a number at the start of a line. So such a marker counts only after a colon, or near
 * another line that has one of its kind. */
#include "engine/text/lists.h"

#include "engine/text/scan.h"

/* In bytes. A line as short as SHORT_LINE was not ended by wrapping. */
enum { LONGEST_ITEM = 400, SHORT_LINE = 48, DEEPEST_INDENT = 16, LONGEST_NUMBER = 3 };

typedef enum { MARKER_NONE, MARKER_BULLET, MARKER_DASH, MARKER_NUMBER } marker;

static bool is_bullet(uint32_t code) {
    return code == 0x2022 || code == 0x2023 || code == 0x2043 || code == 0x2219 || (code >= 0x25a0 && code <= 0x25ff) ||
           code == 0x2713 || code == 0x2714 || code == 0x27a2 || code == 0x27a4 || code == 0xf0b7;
}

/* "1. ", "2) ", "(a) " or "iv) ". */
static bool is_number_marker(ht_string text, size_t start) {
    ht_run run = ht_run_at(text, start + (text.data[start] == '('));
    if (run.characters == 0 || run.characters > LONGEST_NUMBER) {
        return false;
    }
    size_t end = ht_run_start(text, run) + run.text.length;
    if (!ht_is_one_of(run.after, ".)") || !ht_is_one_of(ht_character_at(text, end + 1), " \t")) {
        return false;
    }
    if (run.digits == run.characters) {
        return true;
    }
    return run.after == ')' && run.capitals == 0 && (run.characters == 1 || ht_is_one_of(run.text.data[0], "ivx"));
}

static marker marker_at(ht_string text, size_t offset) {
    for (size_t start = offset;
         offset - start < DEEPEST_INDENT && ht_is_one_of(ht_character_at(text, offset), " \t");) {
        offset++;
    }
    if (offset == text.length) {
        return MARKER_NONE;
    }
    size_t next = offset;
    uint32_t code = ht_utf8_next(text.data, &next);
    if (is_bullet(code)) {
        return MARKER_BULLET;
    }
    if (ht_is_hyphen(code) || code == '*' || code == '+' || code == 0xb7 || code == 0x2014) {
        uint32_t after = ht_character_at(text, next);
        bool spaced = ht_is_space(after) && after != '\n' && after != '\r';
        return spaced || ht_shape_of(after) == HT_SHAPE_UPPER ? MARKER_DASH : MARKER_NONE;
    }
    return is_number_marker(text, offset) ? MARKER_NUMBER : MARKER_NONE;
}

static bool starts_line(ht_string text, size_t offset) {
    return offset == 0 || text.data[offset - 1] == '\n' || text.data[offset - 1] == '\r';
}

static bool has_neighbour(ht_string text, size_t start, size_t end, marker kind) {
    for (size_t distance = 1; distance < LONGEST_ITEM; distance++) {
        if (distance <= start && starts_line(text, start - distance) && marker_at(text, start - distance) == kind) {
            return true;
        }
        size_t later = end + distance;
        if (later < text.length && starts_line(text, later) && marker_at(text, later) == kind) {
            return true;
        }
    }
    return false;
}

/* Whether the line that starts with text at `end` is an item. The line before it ends at `start`. */
static bool is_item(ht_string text, size_t start, size_t end) {
    marker kind = marker_at(text, end);
    if (kind == MARKER_NONE || kind == MARKER_BULLET) {
        return kind == MARKER_BULLET;
    }
    return ht_character_before(text, start) == ':' || has_neighbour(text, start, end, kind);
}

static bool ends_short_item(ht_string text, size_t line_end) {
    size_t line = line_end;
    while (!starts_line(text, line)) {
        if (line_end - line == SHORT_LINE) {
            return false;
        }
        line--;
    }
    size_t previous_end = line;
    while (previous_end > 0 && line - previous_end < 2 && starts_line(text, previous_end)) {
        previous_end--;
    }
    return is_item(text, previous_end, line);
}

bool ht_line_break_parts_items(ht_string text, size_t start, size_t end) {
    if (is_item(text, start, end)) {
        return true;
    }
    bool starts_afresh = starts_line(text, end) && ht_shape_of(ht_character_at(text, end)) == HT_SHAPE_UPPER;
    return starts_afresh && ends_short_item(text, start);
}
