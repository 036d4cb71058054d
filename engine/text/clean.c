/* Each rule takes the offset of a character, makes its edit if one is due, and returns where to go on. */
#include "engine/text/clean.h"

#include "engine/text/lexicon.h"
#include "engine/text/references.h"
#include "engine/text/scan.h"
#include "engine/text/superscripts.h"
#include "engine/text/symbols.h"

enum {
    NEXT_LINE = 0x85,
    SOFT_HYPHEN = 0xad,
    GRAPHEME_JOINER = 0x34f,
    NON_JOINER = 0x200c,
    JOINER = 0x200d,
    TRUE_HYPHEN = 0x2010,
    SUPERSCRIPT_MINUS = 0x207b,
};

static bool is_blank(uint32_t code) {
    return code == ' ' || code == '\t';
}

/* Where the next line's text starts, if only one line break lies between. Otherwise 0. */
static size_t next_line_start(ht_string text, size_t offset) {
    size_t line_end = ht_skip_while(text, offset, is_blank);
    offset = line_end + (ht_character_at(text, line_end) == '\r');
    offset += ht_character_at(text, offset) == '\n';
    offset += ht_character_at(text, offset) == '\f';
    if (offset == line_end) {
        return 0;
    }
    offset = ht_skip_while(text, offset, is_blank);
    return ht_is_alphanumeric(ht_character_at(text, offset)) ? offset : 0;
}

/* "cyclophos-phamide", against "IL-2", "Rolls-Royce", "beta-catenin" and "insulin-dependent". */
static bool is_one_word(ht_run left, ht_run right) {
    if (left.digits + right.digits + right.capitals > 0 || left.characters < 2 || right.characters < 2) {
        return false;
    }
    if (left.capitals > (left.first == HT_SHAPE_UPPER)) {
        return false;
    }
    return !ht_is_listed(HT_WORDS_BEFORE_HYPHEN, left.text) && !ht_is_listed(HT_WORDS_AFTER_HYPHEN, right.text);
}

static size_t join_lines(ht_rewrite *rewrite, size_t start) {
    ht_string text = rewrite->source;
    size_t end = start;
    bool soft = ht_utf8_next(text.data, &end) == SOFT_HYPHEN;
    size_t next = next_line_start(text, end);
    if (next == 0 || !ht_is_alphanumeric(ht_character_before(text, start))) {
        return start;
    }
    ht_run right = ht_run_at(text, next);
    if (!soft && ht_is_listed(HT_WORDS_CONJUNCTIONS, right.text)) { /* "pre- and postnatal" */
        return start;
    }
    bool drops_hyphen = soft || is_one_word(ht_run_ending_at(text, start), right);
    ht_rewrite_replace(rewrite, drops_hyphen ? start : end, next, "");
    return next;
}

static size_t read_treebank_token(ht_rewrite *rewrite, size_t start) {
    static const char *const TOKENS[][2] = {{"-LRB-", "("}, {"-RRB-", ")"}, {"-LSB-", "["}, {"-RSB-", "]"},
                                            {"-LCB-", "{"}, {"-RCB-", "}"}, {"``", "\""},   {"''", "\""}};
    ht_string text = rewrite->source;
    uint32_t before = ht_character_before(text, start);
    for (size_t i = 0; i < sizeof TOKENS / sizeof *TOKENS; i++) {
        if (text.data[start] != TOKENS[i][0][0] || !ht_has_at(text, start, TOKENS[i][0])) {
            continue;
        }
        size_t end = start + strlen(TOKENS[i][0]);
        uint32_t after = ht_character_at(text, end);
        if ((before == 0 || ht_is_space(before)) && (after == 0 || ht_is_space(after))) {
            ht_rewrite_replace(rewrite, start, end, TOKENS[i][1]);
            return end;
        }
    }
    return start;
}

static char plain_digit(uint32_t superscript) {
    return (char)(superscript == 0xb9 ? '1' : '0' + (superscript & 0xfU));
}

/* Reads "¹²", "³,⁴" or "⁵⁻⁷" as ASCII. Returns where it ends. */
static size_t read_superscript(ht_string text, size_t offset, char out[HT_LONGEST_MARK], size_t *length) {
    while (offset < text.length && *length < HT_LONGEST_MARK) {
        size_t next = offset;
        uint32_t code = ht_utf8_next(text.data, &next);
        bool separator = code == ',' || code == 0x2d2 || code == SUPERSCRIPT_MINUS || ht_is_hyphen(code);
        if (ht_is_superscript_digit(code)) {
            out[(*length)++] = plain_digit(code);
        } else if (separator && ht_is_superscript_digit(ht_character_at(text, next))) {
            out[(*length)++] = ',';
        } else {
            break;
        }
        offset = next;
    }
    return offset;
}

static size_t drop_citation(ht_rewrite *rewrite, size_t start) {
    ht_string text = rewrite->source;
    char digits[HT_LONGEST_MARK];
    size_t length = 0;
    size_t end = read_superscript(text, start, digits, &length);
    ht_string after = ht_slice(text, end, text.length);
    /* One that touches no word is a word of its own already. */
    if (ht_is_alphanumeric(ht_character_before(text, start)) &&
        ht_superscript_is_mark(ht_slice(text, 0, start), (ht_string){digits, length}, after)) {
        ht_rewrite_replace(rewrite, start, end, ht_is_alphanumeric(ht_character_at(after, 0)) ? " " : "");
    }
    return end;
}

/* Persian and the Indic scripts spell with the joiners, and emoji are built with them. */
static bool is_invisible(ht_string text, size_t offset, uint32_t code) {
    if (code == NON_JOINER || code == JOINER) {
        uint32_t before = ht_character_before(text, offset);
        return !(before >= 0x600 && before < 0xe00) && !ht_is_symbol(before);
    }
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code);
    bool variation_selector = code >= 0xfe00 && code <= 0xfe0f;
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF || variation_selector ||
           code == GRAPHEME_JOINER;
}

static size_t clean_character(ht_rewrite *rewrite, size_t start) {
    size_t end = start;
    uint32_t code = ht_utf8_next(rewrite->source.data, &end);
    if (code == NEXT_LINE) {
        ht_rewrite_replace(rewrite, start, end, "\n");
    } else if (code == '\v' || code == '\f' || (code >= 0x1c && code <= 0x1f)) {
        ht_rewrite_replace(rewrite, start, end, " ");
    } else if (ht_from_windows_1252(code) != code) {
        char meant[HT_UTF8_MAX_BYTES + 1] = "";
        ht_utf8_put(ht_from_windows_1252(code), meant);
        ht_rewrite_replace(rewrite, start, end, meant);
    } else if (!ht_is_space(code) && is_invisible(rewrite->source, start, code)) {
        ht_rewrite_replace(rewrite, start, end, "");
    }
    return end;
}

static size_t apply_rules(ht_rewrite *rewrite, size_t start, bool joins_lines) {
    uint32_t code = ht_character_at(rewrite->source, start);
    if (ht_is_superscript_digit(code)) {
        return drop_citation(rewrite, start);
    }
    size_t end = read_treebank_token(rewrite, start);
    if (end == start && joins_lines && (code == '-' || code == TRUE_HYPHEN || code == SOFT_HYPHEN)) {
        end = join_lines(rewrite, start);
    }
    return end > start ? end : clean_character(rewrite, start);
}

void ht_clean(ht_rewrite *rewrite, bool joins_lines) {
    ht_string text = rewrite->source;
    for (size_t offset = 0; offset < text.length;) {
        unsigned char byte = (unsigned char)text.data[offset];
        if (byte >= ' ' && byte < 0x7f && byte != '-' && byte != '`' && byte != '\'') {
            offset++;
        } else {
            offset = apply_rules(rewrite, offset, joins_lines);
        }
    }
}
