#include "engine/text/names.h"

#include "engine/text/scan.h"
#include "engine/text/symbols.h"

enum { DEGREE_SIGN = 0xb0, EM_DASH = 0x2014, BULLET = 0x2022 };

static bool is_double_quote(uint32_t code) {
    return code == '"' || (code >= 0x201c && code <= 0x201f) || code == 0xab || code == 0xbb;
}

/* Not the apostrophe, which may start "'t Hooft" and end "5'". */
static bool is_opening_single_quote(uint32_t code) {
    return code == 0x2018 || code == 0x201a;
}

static bool holds_double_quote(ht_string text, ht_range range) {
    for (size_t offset = range.start; offset < range.end;) {
        if (is_double_quote(ht_utf8_next(text.data, &offset))) {
            return true;
        }
    }
    return false;
}

ht_range ht_without_outer_quotes(ht_string text, ht_range name) {
    size_t after_first = name.start;
    size_t before_last = name.end;
    uint32_t first = ht_utf8_next(text.data, &after_first);
    uint32_t last = ht_utf8_previous(text.data, &before_last);
    bool opens = is_double_quote(first) || is_opening_single_quote(first);
    bool closes = is_double_quote(last) || (is_opening_single_quote(first) && last == 0x2019);
    if (!opens && !closes) {
        return name;
    }
    ht_range inner = {opens ? (uint32_t)after_first : name.start, closes ? (uint32_t)before_last : name.end};
    inner = ht_utf8_trim(text, inner);
    return inner.start >= inner.end || holds_double_quote(text, inner) ? name : inner;
}

/* A sign such as "°", "±" or "€" can be part of a name. A trademark sign, an arrow or an emoji only stands beside one.
 */
static bool is_decoration(uint32_t code) {
    bool arrow = code >= 0x2190 && code <= 0x21ff;
    bool other = utf8proc_category((utf8proc_int32_t)code) == UTF8PROC_CATEGORY_SO || code >= 0x1f000;
    return ht_is_symbol(code) && code != DEGREE_SIGN && (arrow || other);
}

/* A hyphen stays where it is a minus sign or stands for a word left out: "the -120 region", "IL-1 and -2". */
static bool starts_with_joint(ht_string text, size_t start) {
    size_t next = start;
    uint32_t first = ht_utf8_next(text.data, &next);
    if (first == '/' || first == ',' || first == ';' || first == EM_DASH || first == BULLET) {
        return true;
    }
    if (!ht_is_hyphen(first)) {
        return false;
    }
    uint32_t before = ht_character_before(text, start);
    bool free_before = before == 0 || ht_is_space(before) || ht_is_one_of(before, "([/,");
    if (!free_before || !ht_is_space(ht_character_at(text, next))) {
        return !free_before;
    }
    /* Tokens have a space after a minus sign too. */
    return before == '\n' || !ht_is_digit(ht_character_at(text, ht_skip_while(text, next, ht_is_space)));
}

ht_range ht_trim_name(ht_string text, ht_range name) {
    while (name.start < name.end) {
        size_t after_first = name.start;
        size_t before_last = name.end;
        if (is_decoration(ht_utf8_next(text.data, &after_first)) || starts_with_joint(text, name.start)) {
            name.start = (uint32_t)after_first;
        } else if (is_decoration(ht_utf8_previous(text.data, &before_last))) {
            name.end = (uint32_t)before_last;
        } else {
            break;
        }
        name = ht_utf8_trim(text, name);
    }
    return name;
}
