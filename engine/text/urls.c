#include "engine/text/urls.h"

#include "engine/text/lexicon.h"
#include "engine/text/scan.h"

enum { LONGEST_HOST = 253 };

static bool is_in_host(uint32_t code) {
    return ht_is_ascii_letter(code) || ht_is_digit(code) || code == '-' || code == '.';
}

/* Chinese and Japanese go on after an address without a space, so their characters end it. */
static bool is_in_url(uint32_t code) {
    if (code < 0x80) {
        return code > ' ' && !ht_is_one_of(code, "<>\"");
    }
    return code < 0x2e80 && (ht_is_alphanumeric(code) || ht_is_hyphen(code));
}

/* Before a closing bracket that the address did not open, and without the punctuation that trails it. */
static size_t url_end(ht_string text, size_t start) {
    size_t end = start;
    size_t depth = 0;
    for (size_t offset = start; offset < text.length;) {
        uint32_t code = ht_utf8_next(text.data, &offset);
        bool closes = code == ')' || code == ']';
        if (!is_in_url(code) || (closes && depth == 0)) {
            break;
        }
        depth += code == '(' || code == '[';
        depth -= closes;
        if (!ht_is_one_of(code, ".,;:!?'")) {
            end = offset;
        }
    }
    return end;
}

static size_t host_start(ht_string text, size_t end, size_t least) {
    size_t start = end;
    while (start > least && end - start < LONGEST_HOST && is_in_host((unsigned char)text.data[start - 1])) {
        start--;
    }
    return start;
}

/* Where the address starts, if the dot or colon at `offset` shows one. Otherwise `offset`. */
static size_t url_start(ht_string text, size_t offset, size_t least) {
    if (text.data[offset] == ':') {
        size_t start = offset;
        while (ht_has_at(text, offset, "://") && start > least && ht_is_ascii_letter(text.data[start - 1])) {
            start--;
        }
        return start;
    }
    ht_run next = ht_run_at(text, offset + 1);
    if (next.characters == 0) {
        return offset;
    }
    if (offset >= least + 3 && ht_equals(ht_run_ending_at(text, offset).text, "www")) {
        return offset - 3;
    }
    /* A capital after the slash may be a second name: "Amazon.com/Walmart". */
    if (next.after != '/' || next.capitals > 0 || !ht_is_listed(HT_WORDS_DOMAINS, next.text)) {
        return offset;
    }
    size_t start = host_start(text, offset, least);
    ht_run path = ht_run_at(text, offset + 1 + next.text.length + 1);
    bool two_names = ht_run_at(text, start).first == HT_SHAPE_UPPER && path.first == HT_SHAPE_UPPER;
    return two_names ? offset : start;
}

bool ht_next_url(ht_string text, size_t *cursor, ht_range *url) {
    for (size_t offset = *cursor; offset + 1 < text.length; offset++) {
        if ((text.data[offset] != '.' && text.data[offset] != ':') || text.data[offset + 1] == ' ') {
            continue;
        }
        size_t start = url_start(text, offset, *cursor);
        if (start < offset) {
            *cursor = url_end(text, start);
            *url = (ht_range){(uint32_t)start, (uint32_t)*cursor};
            if (*cursor > offset) {
                return true;
            }
            *cursor = offset + 1;
        }
    }
    *cursor = text.length;
    return false;
}
