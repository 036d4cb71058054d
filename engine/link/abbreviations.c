#include "engine/link/abbreviations.h"

#include "engine/link/names.h"
#include "engine/text/scan.h"

#include <limits.h>

enum { MAX_SHORT_BYTES = 16, MAX_SHORT_SPACES = 2, NO_FIT = INT_MIN / 2 };

/* The score of a letter of the short form, by where it is found in the long form. */
enum { AT_WORD_START = 4, AFTER_LAST_LETTER = 2, WITHIN_WORD = 0, WITHIN_NEW_WORD = -2 };

/* The penalty for a word that gives no letter. */
enum { SKIPPED_MINOR_WORD = 1, SKIPPED_WORD = 5, SKIPPED_LAST_WORD = 7 };

/* The letters and digits of a form as ht_name folds them, each with the word that it is in. */
typedef struct {
    ht_name name;
    size_t length;
    uint8_t word[HT_NAME_MAX_BYTES];
    /* What the words before each cost if all are skipped. */
    int skipped[HT_NAME_MAX_WORDS + 1];
} letters;

static bool read_letters(ht_string text, ht_range range, letters *out) {
    if (!ht_name_read((ht_string){text.data + range.start, range.end - range.start}, &out->name)) {
        return false;
    }
    out->length = 0;
    out->skipped[0] = 0;
    for (size_t i = 0; i < out->name.count; i++) {
        const ht_name_word *word = &out->name.words[i];
        memset(out->word + out->length, (int)i, word->folded.length);
        out->length += word->folded.length;
        bool minor = word->folded.length < 3 || word->digits || ht_word_in(word->folded, " and the for with from ");
        out->skipped[i + 1] = out->skipped[i] + (minor ? SKIPPED_MINOR_WORD : SKIPPED_WORD);
    }
    return true;
}

static bool starts_word(const letters *form, size_t at) {
    return at == 0 || form->word[at] != form->word[at - 1];
}

/* One step of aligning the short form, from its last letter back. scores[at] is the best score for the letters that
 * are already aligned, with the first of them at `at`. Returns the best score with one more letter, at `previous`. */
static int best_continuation(const letters *long_form, const int *scores, size_t previous) {
    int best = NO_FIT;
    for (size_t at = previous + 1; at < long_form->length; at++) {
        if (scores[at] == NO_FIT) {
            continue;
        }
        size_t from = long_form->word[previous], to = long_form->word[at];
        int score = scores[at];
        if (to > from) {
            score -= long_form->skipped[to] - long_form->skipped[from + 1];
            score += starts_word(long_form, at) ? AT_WORD_START : WITHIN_NEW_WORD;
        } else {
            score += at == previous + 1 ? AFTER_LAST_LETTER : WITHIN_WORD;
        }
        if (score > best) {
            best = score;
        }
    }
    return best;
}

/* Fits the letters, in their order, to the end of the words. Returns the word that gives the first, or SIZE_MAX. */
static size_t fit_letters(const letters *short_form, const letters *long_form) {
    const char *wanted = short_form->name.folded, *found = long_form->name.folded;
    size_t words = long_form->name.count;
    int scores[HT_NAME_MAX_BYTES];
    for (size_t i = short_form->length; i-- > 0;) {
        for (size_t at = 0; at < long_form->length; at++) {
            if (found[at] != wanted[i]) {
                scores[at] = NO_FIT;
            } else if (i + 1 < short_form->length) {
                scores[at] = best_continuation(long_form, scores, at);
            } else {
                int left = long_form->skipped[words] - long_form->skipped[long_form->word[at] + 1];
                scores[at] = -left * SKIPPED_LAST_WORD / SKIPPED_WORD;
            }
        }
    }
    size_t first = SIZE_MAX;
    int best = -AT_WORD_START;
    for (size_t at = 0; at < long_form->length; at++) {
        if (starts_word(long_form, at) && scores[at] >= best) {
            best = scores[at];
            first = long_form->word[at];
        }
    }
    return first;
}

static bool looks_short(ht_string text, ht_range range) {
    size_t length = range.end - range.start, capitals = 0, lower = 0, spaces = 0;
    if (range.end <= range.start || length > MAX_SHORT_BYTES) {
        return false;
    }
    for (size_t at = range.start; at < range.end; at++) {
        char c = text.data[at];
        if (strchr("=<>%", c)) {
            return false;
        }
        capitals += ht_is_ascii_upper(c);
        lower += ht_is_ascii_lower(c);
        spaces += ht_is_ascii_space(c);
    }
    if (spaces > MAX_SHORT_SPACES || length < 2) {
        return false;
    }
    return capitals > 0 || (lower > 1 && length <= 5 && spaces == 0);
}

/* The words before `end` that a long form may come from: not across a sentence's end, or a bracket that is open. */
static ht_range words_before(ht_string text, uint32_t end) {
    uint32_t start = end, depth = 0;
    for (uint32_t at = end; at > 0 && end - at < HT_LONG_FORM_MAX_BYTES; at--) {
        char c = text.data[at - 1];
        bool opens = c == '(' || c == '[';
        bool ends_clause = (c == '.' || c == ';' || c == ':' || c == '\n') && ht_is_ascii_space(text.data[at]);
        if ((opens && depth == 0) || ends_clause) {
            return (ht_range){at, end};
        }
        depth += (c == ')' || c == ']') - opens;
        if (depth == 0 && (at == 1 || ht_is_ascii_space(text.data[at - 2]))) {
            start = at - 1;
        }
    }
    return (ht_range){start, end};
}

/* A long form that starts within "5-hydroxy" or "N,N-dimethyl" gets the locants too. */
static uint32_t extend_over_locants(ht_string text, uint32_t start, uint32_t limit) {
    uint32_t at = start;
    while (at > limit && (ht_is_digit(text.data[at - 1]) || ht_is_ascii_upper(text.data[at - 1]) ||
                          strchr("-,'", text.data[at - 1]))) {
        at--;
    }
    bool whole = at == limit || ht_is_ascii_space(text.data[at - 1]);
    return whole && ht_is_digit(text.data[at]) ? at : start;
}

/* Narrows `long_form` to the words that the short form stands for. */
static bool find_long_form(ht_string text, ht_range short_form, ht_range *long_form) {
    letters wanted, found;
    if (!read_letters(text, short_form, &wanted) || !read_letters(text, *long_form, &found) || wanted.length < 2) {
        return false;
    }
    size_t first = fit_letters(&wanted, &found);
    if (first == SIZE_MAX) {
        return false;
    }
    /* In "BRCA1 gene (BRCA1)" nothing is defined. */
    ht_string spelt = ht_name_slice(&found.name, first, found.name.count);
    if (spelt.length <= wanted.name.text.length + 1 ||
        memmem(spelt.data, spelt.length, wanted.name.text.data, wanted.name.text.length)) {
        return false;
    }
    const ht_name_word *word = &found.name.words[first];
    if (ht_is_ascii_lower(spelt.data[0]) && ht_is_ascii_space(spelt.data[word->source.end - word->source.start]) &&
        ht_word_in(word->folded, " a an and as at by for from in is of on or the to was were with ")) {
        return false;
    }
    long_form->start = extend_over_locants(text, (uint32_t)(spelt.data - text.data), long_form->start);
    return true;
}

/* What the bracket at `open` holds, up to a semicolon or comma that a space follows. Empty if it is not closed soon. */
static ht_range bracket_content(ht_string text, size_t open) {
    size_t depth = 0;
    for (size_t at = open + 1; at < text.length && at - open < HT_LONG_FORM_MAX_BYTES; at++) {
        char c = text.data[at];
        bool closes = c == ')' || c == ']';
        bool separates = (c == ';' || c == ',') && at + 1 < text.length && ht_is_ascii_space(text.data[at + 1]);
        if (depth == 0 && (closes || separates)) {
            return ht_utf8_trim(text, (ht_range){(uint32_t)open + 1, (uint32_t)at});
        }
        depth += (c == '(' || c == '[') - closes;
    }
    return (ht_range){0, 0};
}

static bool read_definition(ht_string text, size_t open, ht_definition *out) {
    ht_range inside = bracket_content(text, open);
    if (inside.start >= inside.end) {
        return false;
    }
    ht_range before = ht_utf8_trim(text, words_before(text, (uint32_t)open));
    if (before.start >= before.end) {
        return false;
    }
    *out = (ht_definition){inside, before};
    if (looks_short(text, inside) && find_long_form(text, inside, &out->long_form)) {
        return true;
    }
    ht_range word = {before.end, before.end};
    size_t capitals = 0;
    while (word.start > before.start && !ht_is_ascii_space(text.data[word.start - 1])) {
        capitals += ht_is_ascii_upper(text.data[--word.start]);
    }
    *out = (ht_definition){word, inside};
    if (capitals < 2 || !looks_short(text, word) || !find_long_form(text, word, &out->long_form)) {
        return false;
    }
    return out->long_form.start == inside.start;
}

bool ht_next_definition(ht_string text, size_t *offset, ht_definition *definition) {
    while (*offset < text.length) {
        size_t at = (*offset)++;
        if ((text.data[at] == '(' || text.data[at] == '[') && at > 0 && read_definition(text, at, definition)) {
            return true;
        }
    }
    return false;
}

bool ht_is_short_form(ht_string name) {
    enum { LONGEST = 7 };
    size_t capitals = 0;
    for (size_t at = 0; at < name.length && name.length <= LONGEST; at++) {
        if (ht_is_ascii_space(name.data[at])) {
            return false;
        }
        capitals += ht_is_ascii_upper(name.data[at]);
    }
    return capitals >= 2 && 2 * capitals > name.length;
}

static bool are_initials(const letters *short_form, const letters *long_form) {
    size_t count = 0;
    for (size_t i = 0; i < long_form->name.count; i++) {
        bool minor = long_form->skipped[i + 1] - long_form->skipped[i] < SKIPPED_WORD;
        if (count < short_form->length && long_form->name.words[i].folded.data[0] == short_form->name.folded[count]) {
            count++;
        } else if (!minor) {
            return false;
        }
    }
    return count == short_form->length;
}

ht_fit ht_short_form_fit(ht_string short_form, ht_string name) {
    if (name.length < 2 * short_form.length + 2 || (name.data[0] | 0x20) != (short_form.data[0] | 0x20)) {
        return HT_FIT_NONE;
    }
    /* The s of a plural stands for nothing. */
    short_form.length -= short_form.data[short_form.length - 1] == 's';
    letters wanted, found;
    if (!read_letters(short_form, (ht_range){0, (uint32_t)short_form.length}, &wanted) ||
        !read_letters(name, (ht_range){0, (uint32_t)name.length}, &found) || wanted.length < 2) {
        return HT_FIT_NONE;
    }
    if (are_initials(&wanted, &found)) {
        return HT_FIT_INITIALS;
    }
    bool holds = memmem(name.data, name.length, short_form.data, short_form.length) != NULL;
    return !holds && fit_letters(&wanted, &found) == 0 ? HT_FIT_LETTERS : HT_FIT_NONE;
}
