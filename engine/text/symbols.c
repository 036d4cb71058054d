#include "engine/text/symbols.h"

#include "engine/text/scan.h"

enum { JOINER = 0x200d, INCREMENT = 0x2206, REPLACEMENT = 0xfffd };

bool ht_is_symbol(uint32_t code) {
    bool raised_or_lowered = code >= 0x2070 && code <= 0x208e;
    if (code < 0x80 || raised_or_lowered || code == INCREMENT || code == REPLACEMENT) {
        return false;
    }
    if (code >= 0x1f000 && code <= 0x1faff) { /* Also the emoji that are newer than utf8proc's tables. */
        return true;
    }
    if (code >= 0x1d400 && code <= 0x1d7ff) { /* Mathematical letters. */
        return false;
    }
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code);
    return category == UTF8PROC_CATEGORY_SM || category == UTF8PROC_CATEGORY_SC || category == UTF8PROC_CATEGORY_SO;
}

static bool extends_symbol(uint32_t code) {
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ME ||
           code == JOINER;
}

void ht_space_symbols(ht_rewrite *rewrite) {
    ht_string text = rewrite->source;
    for (size_t offset = ht_skip_ascii(text, 0); offset < text.length; offset = ht_skip_ascii(text, offset)) {
        size_t start = offset;
        uint32_t code = ht_utf8_next(text.data, &offset);
        if (!ht_is_symbol(code)) {
            continue;
        }
        if (start > rewrite->done && !ht_is_space(ht_character_before(text, start))) {
            ht_rewrite_replace(rewrite, start, start, " ");
        }
        offset = ht_skip_while(text, offset, extends_symbol);
        if (offset < text.length && !ht_is_space(ht_character_at(text, offset))) {
            ht_rewrite_replace(rewrite, offset, offset, " ");
        }
    }
}
