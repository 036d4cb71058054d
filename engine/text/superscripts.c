#include "engine/text/superscripts.h"

#include "engine/text/lexicon.h"
#include "engine/text/scan.h"

#include <stdio.h>

enum { SHORTEST_NOTED_WORD = 4, DAGGER = 0x2020, DOUBLE_DAGGER = 0x2021, SECTION_SIGN = 0xa7, PILCROW = 0xb6 };

static bool is_note_sign(uint32_t code) {
    return code == '*' || code == DAGGER || code == DOUBLE_DAGGER || code == SECTION_SIGN || code == PILCROW;
}

static bool is_separator(uint32_t code) {
    return ht_is_one_of(code, ",;()") || ht_is_hyphen(code) || ht_is_space(code);
}

static bool is_bracketed(ht_string text) {
    return text.length > 2 && text.data[0] == '[' && text.data[text.length - 1] == ']';
}

/* Later letters are seldom notes, and often alleles. */
static bool is_note_letter(ht_run run) {
    return run.characters == 1 && run.text.data[0] >= 'a' && run.text.data[0] <= 'h';
}

bool ht_has_form_of_mark(ht_string text) {
    ht_range trimmed = ht_utf8_trim(text, (ht_range){0, (uint32_t)text.length});
    text = ht_slice(text, trimmed.start, trimmed.end);
    if (is_bracketed(text)) {
        return true;
    }
    /* A sign at either end makes it a negative exponent or a charge. */
    if (ht_is_hyphen(ht_character_at(text, 0)) || ht_is_hyphen(ht_character_before(text, text.length))) {
        return false;
    }
    size_t items = 0;
    for (size_t offset = 0; (offset = ht_skip_while(text, offset, is_separator)) < text.length; items++) {
        ht_run run = ht_run_at(text, offset);
        if (is_note_sign(ht_character_at(text, offset))) {
            ht_utf8_next(text.data, &offset);
        } else if (run.characters > 0 && (run.digits == run.characters || is_note_letter(run))) {
            offset += run.text.length;
        } else {
            return false;
        }
    }
    return items > 0;
}

static bool is_charge_sign(uint32_t code) {
    return code == '+' || code == 0x2212 || code == 0x207a || code == 0x207b;
}

static bool is_isotope(ht_string element, ht_string mass) {
    char joined[HT_RUN_BYTES + HT_LONGEST_MARK];
    int length =
        snprintf(joined, sizeof joined, "%.*s%.*s", (int)element.length, element.data, (int)mass.length, mass.data);
    return (size_t)length < sizeof joined && ht_is_listed(HT_WORDS_ISOTOPES, (ht_string){joined, (size_t)length});
}

/* "¹⁴C", "m⁶A" and "¹³¹iodine", against "in cells.¹²The" and "¹Department". */
static bool belongs_to_next(ht_run last, ht_string number, ht_run next) {
    if (is_isotope(next.text, number)) {
        return true;
    }
    bool ordinary_word = next.characters > 2 && next.capitals <= 1;
    if (last.characters >= SHORTEST_NOTED_WORD || (ordinary_word && next.first == HT_SHAPE_UPPER)) {
        return false;
    }
    return last.characters > 0 || !ht_is_listed(HT_WORDS_OPENERS, next.text);
}

/* "10⁵", "cm²", "χ²", "Ser⁴⁷³" and "I¹³¹", against "IL-2³", "TNF-α⁵" and "vitamin D¹²". */
static bool belongs_to_last(ht_string before, ht_run last, ht_string number) {
    size_t start = ht_run_start(before, last);
    if (last.characters == 0) {
        return false;
    }
    if (is_isotope(last.text, number)) {
        return true;
    }
    /* The number of "25cm²" is no part of its unit. */
    ht_string unit = ht_slice(last.text, ht_skip_while(last.text, 0, ht_is_digit), last.text.length);
    if (ht_is_listed(HT_WORDS_BEFORE_SUPERSCRIPT, unit)) {
        return true;
    }
    if (last.characters > 1 && last.digits < last.characters) {
        return false;
    }
    if (ht_is_hyphen(last.before)) {
        ht_utf8_previous(before.data, &start);
        ht_run stem = ht_run_ending_at(before, start);
        return stem.digits == stem.characters;
    }
    if (last.digits > 0) {
        return ht_equals(last.text, "10") || !ht_is_listed(HT_WORDS_BEFORE_LETTER, ht_run_before(before, last).text);
    }
    return !ht_is_listed(HT_WORDS_BEFORE_LETTER, ht_run_before(before, last).text);
}

bool ht_superscript_is_mark(ht_string before, ht_string raised, ht_string after) {
    if (!ht_has_form_of_mark(raised) || is_charge_sign(ht_character_at(after, 0))) {
        return false;
    }
    if (ht_equals(raised, "*") && ht_is_digit(ht_character_at(after, 0))) {
        return false; /* An allele, as in "HLA-A*02". */
    }
    ht_run last = ht_run_ending_at(before, before.length);
    ht_run first = ht_run_at(raised, 0);
    if (first.text.length < raised.length) {
        return last.characters != 1 || is_bracketed(raised) || !belongs_to_last(before, last, first.text);
    }
    if (first.digits == 0) { /* "Heparinᵇ", against "H-2ᵇ" and "Lewisᵃ". */
        return last.characters >= SHORTEST_NOTED_WORD && !ht_is_listed(HT_WORDS_BEFORE_SUPERSCRIPT, last.text);
    }
    ht_run next = ht_run_at(after, 0);
    if (next.characters > 0) {
        return !belongs_to_next(last, raised, next);
    }
    return !belongs_to_last(before, last, raised);
}
