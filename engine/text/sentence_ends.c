/* A missed break costs the model little, and a break inside a name loses the name. So a dot after anything that may be
 * an abbreviation ends a sentence only if the next word speaks for it. */
#include "engine/text/sentence_ends.h"

#include "engine/text/lexicon.h"
#include "engine/text/scan.h"

#include <string.h>

enum {
    LONGEST_UNLISTED = 4,    /* Of an abbreviation that no list has, in letters. */
    LONGEST_ORDINAL = 3,     /* In digits. */
    LONGEST_DOTTED_PART = 2, /* "Ph.D." but not "example.com." */
    ELLIPSIS = 0x2026,
};

/* Past any opening quotes, brackets and dashes. */
static ht_run first_word(ht_string text, size_t offset) {
    for (size_t start = offset; offset < text.length && offset - start < HT_RUN_BYTES;) {
        if (ht_shape_of(ht_character_at(text, offset)) != HT_SHAPE_OTHER) {
            break;
        }
        ht_utf8_next(text.data, &offset);
    }
    return ht_run_at(text, offset);
}

/* "U.S" or "e.g" if the word is the last part of one; else the word. */
static ht_string with_dotted_parts(ht_string text, ht_run last) {
    ht_run first = last;
    for (int parts = 0; parts < HT_RUN_BYTES && first.before == '.' && first.characters <= LONGEST_DOTTED_PART;
         parts++) {
        ht_run part = ht_run_ending_at(text, ht_run_start(text, first) - 1);
        if (first.digits > 0 || part.digits > 0 || part.characters == 0 || part.characters > LONGEST_DOTTED_PART) {
            break;
        }
        first = part;
    }
    return (ht_string){first.text.data, (size_t)(last.text.data - first.text.data) + last.text.length};
}

static bool stands_alone(ht_run found) {
    return found.before == 0 || found.before == '(' || found.before == '[' || found.before == '"' ||
           found.before == 0x201c || ht_is_space(found.before);
}

static bool is_initial(ht_run found) {
    return found.characters == 1 && found.first == HT_SHAPE_UPPER && found.after == '.';
}

/* Roman ones too, but not the word "I". */
static bool is_number(ht_run found) {
    size_t numerals = 0;
    while (numerals < found.text.length && strchr("IVX", found.text.data[numerals])) {
        numerals++;
    }
    return found.first == HT_SHAPE_DIGIT || (numerals > 1 && numerals == found.text.length);
}

static bool ends_with_any(ht_run found, const char *const *endings) {
    for (; *endings; endings++) {
        size_t length = strlen(*endings);
        if (found.text.length > length + 3 &&
            memcmp(found.text.data + found.text.length - length, *endings, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool opens_sentence(ht_run next) {
    return next.first == HT_SHAPE_UPPER && !is_initial(next) && !ht_is_hyphen(next.after) &&
           ht_is_listed(HT_WORDS_OPENERS, next.text);
}

/* "p53", "mRNA", "c-Jun" and "β-catenin" keep their small letter at the start of a sentence. */
static bool is_gene_symbol(ht_run next) {
    return next.digits > 0 || next.capitals > (next.first == HT_SHAPE_UPPER) ||
           (ht_is_hyphen(next.after) && next.characters <= 5);
}

static bool could_be_surname(ht_run next) {
    static const char *const ENDINGS[] = {"tion", "tions", "sion", "sis", "ment", "ments", "ally", "ingly", "ntly",
                                          "ated", "ized",  "ity",  "ies", "ive",  "ants",  "ical", NULL};
    bool scottish = next.capitals == 2 && next.characters > 4;
    return next.first == HT_SHAPE_UPPER && next.digits == 0 &&
           (scottish || (next.capitals == 1 && next.characters > 1)) && !ends_with_any(next, ENDINGS);
}

/* What a single letter can label: "vitamin D", "phospholipase C", "10 M". */
static bool takes_label(ht_run previous) {
    static const char *const ENDINGS[] = {"in", "ins", "ine", "ase", "ases", "gen", "ide", "virus", NULL};
    return previous.digits > 0 || (previous.first == HT_SHAPE_LOWER && ends_with_any(previous, ENDINGS)) ||
           ht_is_listed(HT_WORDS_BEFORE_LETTER, previous.text);
}

/* "John F. Kennedy" and "E. coli", against "vitamin D. Patients". */
static bool ends_after_capital(ht_string text, ht_run letter, ht_run next) {
    ht_run previous = ht_run_before(text, letter);
    bool label = takes_label(previous);
    if (next.first == HT_SHAPE_LOWER) {
        return is_gene_symbol(next) && (label || next.digits + next.capitals > 0);
    }
    if (is_initial(next) || ht_run_start(text, letter) == 0) {
        return false;
    }
    if (label || opens_sentence(next)) {
        return true;
    }
    if (previous.characters == 0 || previous.first == HT_SHAPE_UPPER) {
        return next.first == HT_SHAPE_UPPER && !could_be_surname(next) && next.capitals < next.characters;
    }
    return !could_be_surname(next);
}

/* "1. Methods" and "am 3. Oktober", against "on day 3. Cells". */
static bool ends_after_small_number(ht_string text, ht_run number, ht_run next) {
    if (ht_run_start(text, number) == 0 || ht_is_listed(HT_WORDS_AFTER_ORDINAL, next.text)) {
        return false;
    }
    if (ht_is_listed(HT_WORDS_BEFORE_ORDINAL, ht_run_before(text, number).text)) {
        return opens_sentence(next);
    }
    return next.first != HT_SHAPE_LOWER || is_gene_symbol(next);
}

/* "Utd" and "Mfg": a short capitalised word with no vowel after its first letter. */
static bool is_contraction(ht_run last) {
    if (last.first != HT_SHAPE_UPPER || last.capitals > 1 || last.digits > 0 || last.text.length != last.characters) {
        return false;
    }
    for (size_t i = 1; i < last.text.length; i++) {
        if (strchr("aeiouy", last.text.data[i])) {
            return false;
        }
    }
    bool plural = strchr("AEIOU", last.text.data[0]) && last.text.data[last.text.length - 1] == 's'; /* "Alps" */
    return !plural && last.characters > 2 && last.characters <= LONGEST_UNLISTED + 1;
}

/* The "p. V600E" or "c. 35G>A" of a variant's name. */
static bool is_prefix_in_name(ht_run last, ht_run next) {
    if (last.characters != 1 || !ht_is_one_of((unsigned char)last.text.data[0], "cgmnpr") || !stands_alone(last)) {
        return false;
    }
    if (last.text.data[0] == 'p') {
        return !opens_sentence(next);
    }
    return next.digits > 0 && next.digits < next.characters;
}

static bool ends_after_dot(ht_string text, ht_run last, ht_run next) {
    ht_string dotted = with_dotted_parts(text, last);
    bool compound = ht_is_hyphen(last.before) || last.before == '/' || last.before == '\'' || last.before == 0x2019;
    if (dotted.length > last.text.length) {
        return !ht_is_listed(HT_WORDS_NEVER_LAST, dotted) && opens_sentence(next);
    }
    if (ht_is_listed(HT_WORDS_NEVER_LAST, last.text)) {
        return (compound || last.first == HT_SHAPE_UPPER) && last.characters > 2 && opens_sentence(next);
    }
    if (!compound && is_number(next) && ht_is_listed(HT_WORDS_BEFORE_NUMBER, last.text)) {
        return false;
    }
    if (!compound && ht_is_listed(HT_WORDS_MAYBE_LAST, last.text)) {
        return opens_sentence(next);
    }
    if (is_prefix_in_name(last, next)) {
        return false;
    }
    if (!compound && is_contraction(last) && could_be_surname(next)) {
        return opens_sentence(next);
    }
    if (last.characters == 1 && last.first == HT_SHAPE_UPPER && stands_alone(last)) {
        return ends_after_capital(text, last, next);
    }
    if (last.characters > 0 && last.digits == last.characters && last.digits <= LONGEST_ORDINAL && stands_alone(last)) {
        return ends_after_small_number(text, last, next);
    }
    if (next.first != HT_SHAPE_LOWER) {
        bool spaced_abbreviation =
            last.characters == 1 && last.first == HT_SHAPE_LOWER && is_initial(next); /* "z. B." */
        return !spaced_abbreviation;
    }
    if (ht_is_listed(HT_WORDS_UNITS, last.text)) {
        return next.digits + next.capitals > 0;
    }
    bool genus = last.first == HT_SHAPE_UPPER && last.capitals == 1 && last.digits == 0; /* "Staph. aureus" */
    return is_gene_symbol(next) || (last.characters > LONGEST_UNLISTED && !genus);
}

/* "in T cells.The next" and "in T cells.RESULTS: We", as bad copies have it; not "example.com" or "System.In". */
static bool ends_without_space(ht_string text, ht_stop stop, ht_run last) {
    if (stop.end - stop.marks != 1 || last.first != HT_SHAPE_LOWER || last.characters <= 2 || last.before == '.') {
        return false;
    }
    bool bracket = ht_character_at(text, stop.next) == '(';
    ht_run next = ht_run_at(text, stop.next + bracket);
    if (next.capitals == next.characters) {
        return next.characters > LONGEST_UNLISTED && (bracket || next.after == ':');
    }
    return !bracket && (ht_is_space(next.after) || next.after == ',') && opens_sentence(next);
}

bool ht_stop_ends_sentence(ht_string text, ht_stop stop) {
    ht_string so_far = {text.data + stop.sentence, stop.marks - stop.sentence};
    ht_run last = ht_run_ending_at(so_far, so_far.length);
    if (stop.next == stop.end) {
        return ends_without_space(text, stop, last);
    }
    uint32_t following = ht_character_at(text, stop.next);
    if (so_far.length == 0 || following == ',' || following == ';' || following == ':' || following == '.') {
        return false;
    }
    ht_run next = first_word(text, stop.next);
    bool closed = stop.end > stop.marks_end;
    uint32_t mark = ht_character_before(text, stop.marks_end);
    if (mark == '?' || mark == '!') {
        return (next.first != HT_SHAPE_LOWER || (!closed && is_gene_symbol(next))) &&
               (!ht_is_listed(HT_WORDS_EXCLAIMED, last.text) || opens_sentence(next));
    }
    if (mark == ELLIPSIS || stop.marks_end - stop.marks > 1) {
        return closed ? next.first == HT_SHAPE_UPPER : opens_sentence(next);
    }
    return (!closed || next.first != HT_SHAPE_LOWER) && ends_after_dot(so_far, last, next);
}
