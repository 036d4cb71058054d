/* Small steps for reading valid UTF-8, shared by the rules for text and for linking. */
#ifndef HT_ENGINE_TEXT_SCAN_H
#define HT_ENGINE_TEXT_SCAN_H

#include "engine/text/utf8.h"

#include <string.h>
#include <strings.h>
#include <utf8proc.h>

typedef enum { HT_SHAPE_OTHER, HT_SHAPE_LOWER, HT_SHAPE_UPPER, HT_SHAPE_DIGIT } ht_shape;

/* Letters without case count as capitals, since they can start a sentence or a name. */
static inline ht_shape ht_shape_of(uint32_t code) {
    switch (utf8proc_category((utf8proc_int32_t)code)) {
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
        return HT_SHAPE_LOWER;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LO:
        return HT_SHAPE_UPPER;
    case UTF8PROC_CATEGORY_ND:
        return HT_SHAPE_DIGIT;
    default:
        return HT_SHAPE_OTHER;
    }
}

static inline bool ht_is_alphanumeric(uint32_t code) {
    return ht_shape_of(code) != HT_SHAPE_OTHER;
}

static inline bool ht_is_ascii_lower(uint32_t code) {
    return code >= 'a' && code <= 'z';
}

static inline bool ht_is_ascii_upper(uint32_t code) {
    return code >= 'A' && code <= 'Z';
}

static inline bool ht_is_ascii_letter(uint32_t code) {
    return ht_is_ascii_lower(code) || ht_is_ascii_upper(code);
}

static inline bool ht_is_ascii_space(uint32_t code) {
    return code < 0x80 && ht_is_space(code);
}

static inline bool ht_is_digit(uint32_t code) {
    return code >= '0' && code <= '9';
}

/* Also the en dash, which is typed for one. */
static inline bool ht_is_hyphen(uint32_t code) {
    return code == '-' || (code >= 0x2010 && code <= 0x2013);
}

static inline bool ht_is_superscript_digit(uint32_t code) {
    return code == 0xb2 || code == 0xb3 || code == 0xb9 || code == 0x2070 || (code >= 0x2074 && code <= 0x2079);
}

static inline bool ht_is_one_of(uint32_t code, const char *ascii) {
    return code > 0 && code < 0x80 && strchr(ascii, (int)code) != NULL;
}

/* 0 at the end of the text. */
static inline uint32_t ht_character_at(ht_string text, size_t offset) {
    return offset < text.length ? ht_utf8_next(text.data, &offset) : 0;
}

/* 0 at the start of the text. */
static inline uint32_t ht_character_before(ht_string text, size_t offset) {
    return offset > 0 ? ht_utf8_previous(text.data, &offset) : 0;
}

static inline size_t ht_skip_while(ht_string text, size_t offset, bool (*wanted)(uint32_t)) {
    for (size_t next = offset; next < text.length && wanted(ht_utf8_next(text.data, &next));) {
        offset = next;
    }
    return offset;
}

static inline ht_string ht_slice(ht_string text, size_t start, size_t end) {
    return (ht_string){text.data + start, end - start};
}

/* Whether `wanted` stands at `offset`, in any ASCII case. */
static inline bool ht_has_at(ht_string text, size_t offset, const char *wanted) {
    size_t length = strlen(wanted);
    return text.length - offset >= length && strncasecmp(text.data + offset, wanted, length) == 0;
}

/* In any ASCII case. */
static inline bool ht_equals(ht_string text, const char *wanted) {
    return text.length == strlen(wanted) && ht_has_at(text, 0, wanted);
}

/* A run of letters and digits. At most HT_RUN_BYTES are read, so that rules on runs take constant time. */
typedef struct {
    ht_string text;
    ht_shape first;
    size_t characters, capitals, digits;
    uint32_t before, after; /* 0 at the ends of the text. */
} ht_run;

enum { HT_RUN_BYTES = 48 };

ht_run ht_run_at(ht_string text, size_t start);
ht_run ht_run_ending_at(ht_string text, size_t end);

/* The run before `later`. Empty if anything but white space lies between the two. */
ht_run ht_run_before(ht_string text, ht_run later);

static inline size_t ht_run_start(ht_string text, ht_run run) {
    return (size_t)(run.text.data - text.data);
}

#endif
