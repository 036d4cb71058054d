#include "engine/text/references.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 32, LONGEST_OLD_NAME = 6, REPLACEMENT = 0xfffd, PAST_UNICODE = 0x110000 };

/* Sorted by name, which includes its semicolon. A few old names are also listed without it. */
typedef struct {
    const char *name;
    uint32_t codes[2]; /* The second is mostly 0, for none. */
} named_reference;

#include "engine/text/references.inc"

static int digit_value(char digit) {
    if (digit >= '0' && digit <= '9') {
        return digit - '0';
    }
    if (digit >= 'a' && digit <= 'z') {
        return digit - 'a' + 10;
    }
    return digit >= 'A' && digit <= 'Z' ? digit - 'A' + 10 : -1;
}

uint32_t ht_from_windows_1252(uint32_t code) {
    static const uint16_t WINDOWS[] = {0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                       0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0x8d,   0x17d,  0x8f,
                                       0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                       0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    return code >= 0x80 && code < 0xa0 ? WINDOWS[code - 0x80] : code;
}

static uint32_t numbered_character(uint32_t number) {
    if (number == 0 || number >= PAST_UNICODE || (number >= 0xd800 && number < 0xe000)) {
        return REPLACEMENT;
    }
    return ht_from_windows_1252(number);
}

static ht_reference read_number(ht_string text) {
    bool hex = text.length > 2 && (text.data[2] == 'x' || text.data[2] == 'X');
    int base = hex ? 16 : 10;
    size_t first = hex ? 3 : 2;
    size_t end = first;
    uint32_t code = 0;
    for (; end < text.length; end++) {
        int digit = digit_value(text.data[end]);
        if (digit < 0 || digit >= base) {
            break;
        }
        code = code < PAST_UNICODE ? code * (uint32_t)base + (uint32_t)digit : code;
    }
    if (end == first) {
        return (ht_reference){0};
    }
    ht_reference reference = {.length = end + (end < text.length && text.data[end] == ';')};
    ht_utf8_put(numbered_character(code), reference.text);
    return reference;
}

static int compare_name(const void *name, const void *entry) {
    return strcmp(name, ((const named_reference *)entry)->name);
}

static ht_reference read_name(ht_string text) {
    char name[LONGEST_NAME + 2];
    size_t length = 0;
    for (; length < LONGEST_NAME && length + 1 < text.length && digit_value(text.data[length + 1]) >= 0; length++) {
        name[length] = text.data[length + 1];
    }
    if (length + 1 < text.length && text.data[length + 1] == ';') {
        name[length++] = ';';
    }
    for (; length > 1; length = length > LONGEST_OLD_NAME ? LONGEST_OLD_NAME : length - 1) {
        name[length] = '\0';
        const named_reference *found =
            bsearch(name, NAMED_REFERENCES, sizeof NAMED_REFERENCES / sizeof *found, sizeof *found, compare_name);
        if (found) {
            ht_reference reference = {.length = length + 1};
            size_t first = ht_utf8_put(found->codes[0], reference.text);
            ht_utf8_put(found->codes[1], reference.text + first);
            return reference;
        }
    }
    return (ht_reference){0};
}

ht_reference ht_read_reference(ht_string text) {
    return text.length > 1 && text.data[1] == '#' ? read_number(text) : read_name(text);
}
