#include "engine/text/quotes.h"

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
