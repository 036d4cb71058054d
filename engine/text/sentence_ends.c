/* A missed break costs the model little, and a break inside a name loses the name. So a dot after anything that may be
 * an abbreviation ends a sentence only if the next word speaks for it. */
#include "engine/text/sentence_ends.h"

#include "engine/text/lexicon.h"

#include <string.h>
#include <utf8proc.h>

enum {
    REACH = 48,              /* The most bytes that are read for one word. */
    LONGEST_UNLISTED = 4,    /* Of an abbreviation that no list has, in letters. */
    LONGEST_ORDINAL = 3,     /* In digits. */
    LONGEST_DOTTED_PART = 2, /* "Ph.D." but not "example.com." */
    ELLIPSIS = 0x2026,
};

typedef enum { OTHER, LOWER, UPPER, DIGIT } shape;

typedef struct {
    ht_string text;
    shape first;
    size_t characters, capitals, digits;
    uint32_t before, after; /* 0 at the end of what may be read. */
} word;

/* Letters without case count as capitals: they can start a sentence. */
static shape shape_of(uint32_t code) {
    switch (utf8proc_category((utf8proc_int32_t)code)) {
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
        return LOWER;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LO:
        return UPPER;
    case UTF8PROC_CATEGORY_ND:
        return DIGIT;
    default:
        return OTHER;
    }
}

static uint32_t character_at(ht_string text, size_t offset) {
    return offset < text.length ? ht_utf8_next(text.data, &offset) : 0;
}

static uint32_t character_before(ht_string text, size_t offset) {
    return offset > 0 ? ht_utf8_previous(text.data, &offset) : 0;
}

static size_t start_of(ht_string text, word found) {
    return (size_t)(found.text.data - text.data);
}

/* The letters and digits from `start` on. */
static word word_at(ht_string text, size_t start) {
    word found = {.first = shape_of(character_at(text, start)), .before = character_before(text, start)};
    size_t end = start;
    for (shape next = found.first; next != OTHER && end - start < REACH; next = shape_of(character_at(text, end))) {
        ht_utf8_next(text.data, &end);
        found.characters++;
        found.capitals += next == UPPER;
        found.digits += next == DIGIT;
    }
    found.text = (ht_string){text.data + start, end - start};
    found.after = character_at(text, end);
    return found;
}

static word word_ending_at(ht_string text, size_t end) {
    size_t start = end;
    while (end - start < REACH && shape_of(character_before(text, start)) != OTHER) {
        ht_utf8_previous(text.data, &start);
    }
    return word_at((ht_string){text.data, end}, start);
}

/* Empty if anything but white space lies between the two. */
static word word_before(ht_string text, word later) {
    size_t start = start_of(text, later);
    size_t end = start;
    while (start - end < REACH && ht_is_space(character_before(text, end))) {
        ht_utf8_previous(text.data, &end);
    }
    return word_ending_at(text, end);
}

/* Past any opening quotes, brackets and dashes. */
static word first_word(ht_string text, size_t offset) {
    for (size_t start = offset; offset < text.length && offset - start < REACH;) {
        if (shape_of(character_at(text, offset)) != OTHER) {
            break;
        }
        ht_utf8_next(text.data, &offset);
    }
    return word_at(text, offset);
}

/* "U.S" or "e.g" if the word is the last part of one; else the word. */
static ht_string with_dotted_parts(ht_string text, word last) {
    word first = last;
    for (int parts = 0; parts < REACH && first.before == '.' && first.characters <= LONGEST_DOTTED_PART; parts++) {
        word part = word_ending_at(text, start_of(text, first) - 1);
        if (first.digits > 0 || part.digits > 0 || part.characters == 0 || part.characters > LONGEST_DOTTED_PART) {
            break;
        }
        first = part;
    }
    return (ht_string){first.text.data, (size_t)(last.text.data - first.text.data) + last.text.length};
}

static bool is_hyphen(uint32_t code) {
    return code == '-' || (code >= 0x2010 && code <= 0x2013);
}

static bool stands_alone(word found) {
    return found.before == 0 || found.before == '(' || found.before == '[' || found.before == '"' ||
           found.before == 0x201c || ht_is_space(found.before);
}

static bool is_initial(word found) {
    return found.characters == 1 && found.first == UPPER && found.after == '.';
}

/* Roman ones too, but not the word "I". */
static bool is_number(word found) {
    size_t numerals = 0;
    while (numerals < found.text.length && strchr("IVX", found.text.data[numerals])) {
        numerals++;
    }
    return found.first == DIGIT || (numerals > 1 && numerals == found.text.length);
}

static bool ends_with_any(word found, const char *const *endings) {
    for (; *endings; endings++) {
        size_t length = strlen(*endings);
        if (found.text.length > length + 3 &&
            memcmp(found.text.data + found.text.length - length, *endings, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool opens_sentence(word next) {
    return next.first == UPPER && !is_initial(next) && !is_hyphen(next.after) &&
           ht_is_listed(HT_WORDS_OPENERS, next.text);
}

/* "p53", "mRNA", "c-Jun" and "β-catenin" keep their small letter at the start of a sentence. */
static bool is_symbol(word next) {
    return next.digits > 0 || next.capitals > (next.first == UPPER) || (is_hyphen(next.after) && next.characters <= 5);
}

static bool could_be_surname(word next) {
    static const char *const ENDINGS[] = {"tion", "tions", "sion", "sis", "ment", "ments", "ally", "ingly", "ntly",
                                          "ated", "ized",  "ity",  "ies", "ive",  "ants",  "ical", NULL};
    bool scottish = next.capitals == 2 && next.characters > 4;
    return next.first == UPPER && next.digits == 0 && (scottish || (next.capitals == 1 && next.characters > 1)) &&
           !ends_with_any(next, ENDINGS);
}

/* What a single letter can label: "vitamin D", "phospholipase C", "10 M". */
static bool takes_label(word previous) {
    static const char *const ENDINGS[] = {"in", "ins", "ine", "ase", "ases", "gen", "ide", "virus", NULL};
    return previous.digits > 0 || (previous.first == LOWER && ends_with_any(previous, ENDINGS)) ||
           ht_is_listed(HT_WORDS_BEFORE_LETTER, previous.text);
}

/* "John F. Kennedy" and "E. coli", against "vitamin D. Patients". */
static bool ends_after_capital(ht_string text, word letter, word next) {
    word previous = word_before(text, letter);
    bool label = takes_label(previous);
    if (next.first == LOWER) {
        return is_symbol(next) && (label || next.digits + next.capitals > 0);
    }
    if (is_initial(next) || start_of(text, letter) == 0) {
        return false;
    }
    if (label || opens_sentence(next)) {
        return true;
    }
    if (previous.characters == 0 || previous.first == UPPER) {
        return next.first == UPPER && !could_be_surname(next) && next.capitals < next.characters;
    }
    return !could_be_surname(next);
}

/* "1. Methods" and "am 3. Oktober", against "on day 3. Cells". */
static bool ends_after_small_number(ht_string text, word number, word next) {
    if (start_of(text, number) == 0 || ht_is_listed(HT_WORDS_AFTER_ORDINAL, next.text)) {
        return false;
    }
    if (ht_is_listed(HT_WORDS_BEFORE_ORDINAL, word_before(text, number).text)) {
        return opens_sentence(next);
    }
    return next.first != LOWER || is_symbol(next);
}

static bool ends_after_dot(ht_string text, word last, word next) {
    ht_string dotted = with_dotted_parts(text, last);
    bool compound = is_hyphen(last.before) || last.before == '/' || last.before == '\'' || last.before == 0x2019;
    if (dotted.length > last.text.length) {
        return !ht_is_listed(HT_WORDS_NEVER_LAST, dotted) && opens_sentence(next);
    }
    if (ht_is_listed(HT_WORDS_NEVER_LAST, last.text)) {
        return (compound || last.first == UPPER) && last.characters > 2 && opens_sentence(next);
    }
    if (!compound && is_number(next) && ht_is_listed(HT_WORDS_BEFORE_NUMBER, last.text)) {
        return false;
    }
    if (!compound && ht_is_listed(HT_WORDS_MAYBE_LAST, last.text)) {
        return opens_sentence(next);
    }
    if (last.characters == 1 && last.first == UPPER && stands_alone(last)) {
        return ends_after_capital(text, last, next);
    }
    if (last.characters > 0 && last.digits == last.characters && last.digits <= LONGEST_ORDINAL && stands_alone(last)) {
        return ends_after_small_number(text, last, next);
    }
    if (next.first != LOWER) {
        bool spaced_abbreviation = last.characters == 1 && last.first == LOWER && is_initial(next); /* "z. B." */
        return !spaced_abbreviation;
    }
    if (ht_is_listed(HT_WORDS_UNITS, last.text)) {
        return next.digits + next.capitals > 0;
    }
    bool genus = last.first == UPPER && last.capitals == 1 && last.digits == 0; /* "Staph. aureus" */
    return is_symbol(next) || (last.characters > LONGEST_UNLISTED && !genus);
}

/* "in T cells.The next" and "in T cells.RESULTS: We", as bad copies have it; not "example.com" or "System.In". */
static bool ends_without_space(ht_string text, ht_stop stop, word last) {
    if (stop.end - stop.marks != 1 || last.first != LOWER || last.characters <= 2 || last.before == '.') {
        return false;
    }
    bool bracket = character_at(text, stop.next) == '(';
    word next = word_at(text, stop.next + bracket);
    if (next.capitals == next.characters) {
        return next.characters > LONGEST_UNLISTED && (bracket || next.after == ':');
    }
    return !bracket && (ht_is_space(next.after) || next.after == ',') && opens_sentence(next);
}

bool ht_stop_ends_sentence(ht_string text, ht_stop stop) {
    ht_string so_far = {text.data + stop.sentence, stop.marks - stop.sentence};
    word last = word_ending_at(so_far, so_far.length);
    if (stop.next == stop.end) {
        return ends_without_space(text, stop, last);
    }
    uint32_t following = character_at(text, stop.next);
    if (so_far.length == 0 || following == ',' || following == ';' || following == ':' || following == '.') {
        return false;
    }
    word next = first_word(text, stop.next);
    bool closed = stop.end > stop.marks_end;
    uint32_t mark = character_before(text, stop.marks_end);
    if (mark == '?' || mark == '!') {
        return (next.first != LOWER || (!closed && is_symbol(next))) &&
               (!ht_is_listed(HT_WORDS_EXCLAIMED, last.text) || opens_sentence(next));
    }
    if (mark == ELLIPSIS || stop.marks_end - stop.marks > 1) {
        return closed ? next.first == UPPER : opens_sentence(next);
    }
    return (!closed || next.first != LOWER) && ends_after_dot(so_far, last, next);
}
