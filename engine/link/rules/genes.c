#include "engine/link/rules/rules.h"
#include "engine/link/variants.h"
#include "engine/text/scan.h"

static const char *const GREEK[] = {"alpha", "beta", "gamma", "delta", "epsilon", "kappa", "zeta"};

enum { GREEK_COUNT = sizeof GREEK / sizeof *GREEK, LONGEST_GREEK = sizeof "epsilon", MAX_WORDS_OF_TWO_NAMES = 8 };

/* Symbols have a Latin letter for a Greek one, a digit for a Roman numeral and R for a receptor: PPARgamma is PPARG. */
static bool match_as_symbol(ht_search *search, const ht_name *name) {
    char symbol[HT_NAME_MAX_BYTES + HT_NAME_MAX_WORDS], *out = symbol;
    for (size_t i = 0; i < name->count; i++) {
        ht_string word = name->words[i].folded;
        if (i > 0 && ht_roman_value(word)) {
            word = ht_string_of(ht_roman_value(word));
        } else if (i > 0 && ht_word_in(word, " receptor receptors ")) {
            word.length = 1;
        }
        for (size_t j = 0; j < GREEK_COUNT; j++) {
            if (ht_ends_with(word, GREEK[j])) {
                word.length -= strlen(GREEK[j]) - 1;
            }
        }
        out = mempcpy(out, word.data, word.length);
        *out++ = ' ';
    }
    return ht_search_name(search, (ht_string){symbol, (size_t)(out - symbol)}, "as a symbol");
}

/* Plain text has a Latin letter where print has a Greek one: "b-catenin", "interferon-g". */
static bool match_with_greek(ht_search *search, const ht_name *name) {
    char spelt[HT_NAME_MAX_BYTES + HT_NAME_MAX_WORDS * LONGEST_GREEK], *out = spelt;
    for (size_t i = 0; i < name->count; i++) {
        ht_string word = name->words[i].folded;
        for (size_t j = 0; word.length == 1 && j < GREEK_COUNT; j++) {
            if (name->text.data[name->words[i].source.start] == GREEK[j][0]) {
                word = ht_string_of(GREEK[j]);
            }
        }
        out = mempcpy(out, word.data, word.length);
        *out++ = ' ';
    }
    return ht_search_name(search, (ht_string){spelt, (size_t)(out - spelt)}, "with a Greek letter");
}

/* hTERT is human, rhBMP-2 recombinant, and pAKT phosphorylated. */
static bool match_without_prefix(ht_search *search, ht_string text) {
    for (size_t length = 1; length <= 3 && length + 2 < text.length; length++) {
        if (ht_is_ascii_upper(text.data[length]) &&
            ht_word_in((ht_string){text.data, length}, " h m r p s hs Hs hu rh Rh rm sh si ")) {
            return ht_search_name(search, (ht_string){text.data + length, text.length - length}, "part of the name");
        }
    }
    return false;
}

bool ht_match_gene(ht_search *search, const ht_name *name) {
    ht_string text = name->text;
    if (match_with_greek(search, name) || match_as_symbol(search, name) || match_without_prefix(search, text)) {
        return true;
    }
    size_t symbol = ht_fused_symbol_length(text);
    if (symbol > 0 && ht_search_name(search, (ht_string){text.data, symbol}, "part of the name")) {
        return true;
    }
    /* Sec23p is the protein of SEC23. */
    if (name->count > 2 && name->words[name->count - 2].digits && text.data[text.length - 1] == 'p') {
        return ht_search_name(search, (ht_string){text.data, text.length - 1}, "part of the name");
    }
    return false;
}

/* Whether some name of the candidate's entry has the word. An entry's names stand together in its index. */
static bool entry_has_word(const ht_link_candidate *candidate, ht_string word) {
    enum { MAX_NAMES = 64 };
    uint32_t first = ht_index_entry_at(candidate->index, candidate->entry).first_name;
    for (uint32_t i = 0; i < MAX_NAMES; i++) {
        ht_index_name row = ht_index_name_at(candidate->index, first + i);
        ht_name name;
        if (row.entry != candidate->entry) {
            break;
        }
        ht_name_read(ht_string_of(ht_index_string(candidate->index, row.text)), &name);
        for (size_t j = 0; j < name.count; j++) {
            if (ht_strings_equal(name.words[j].folded, word)) {
                return true;
            }
        }
    }
    return false;
}

static bool entry_has_other_words(const ht_link_candidate *candidate, const ht_name *name, ht_range taken) {
    for (size_t i = 0; i < name->count; i++) {
        ht_string word = name->words[i].folded;
        bool other = (i < taken.start || i >= taken.end) && !ht_word_in(word, " gene protein human the of type ");
        if (other && !entry_has_word(candidate, word)) {
            return false;
        }
    }
    return true;
}

/* Some words are a name of the gene, and the rest are in its other names: "CB1 cannabinoid receptor". */
static bool match_two_names(ht_search *search, const ht_name *name) {
    for (uint32_t count = (uint32_t)name->count - 1; count > 0 && name->count <= MAX_WORDS_OF_TWO_NAMES; count--) {
        for (ht_range part = {0, count}; part.end <= name->count; part.start++, part.end++) {
            ht_string text = ht_name_slice(name, part.start, part.end);
            bool cuts_number = part.end < name->count && name->words[part.end].digits;
            if (text.length < 3 || cuts_number || !ht_search_name(search, text, "two of the entry's names")) {
                continue;
            }
            ht_link_candidates *found = search->found;
            size_t kept = search->first;
            for (size_t i = search->first; i < found->count; i++) {
                if (entry_has_other_words(&found->items[i], name, part)) {
                    found->items[kept++] = found->items[i];
                }
            }
            found->count = kept;
            if (ht_search_has_found(search)) {
                return true;
            }
        }
    }
    return false;
}

/* A letter after a gene's number names an isoform: OCT4A, NRG-1 beta. */
static bool match_isoform(ht_search *search, const ht_name *name) {
    if (name->count < 3 || !name->words[name->count - 2].digits) {
        return false;
    }
    ht_string last = name->words[name->count - 1].folded;
    bool letter = last.length == 1 ? last.data[0] != 'r' : ht_word_in(last, " alpha beta gamma delta ");
    return letter && ht_search_name(search, ht_name_slice(name, 0, name->count - 1), "part of the name");
}

/* The last words of a description are the name: "the chromatin-associated protein DEK". */
static bool match_last_words(ht_search *search, const ht_name *name) {
    for (size_t first = 1; first < name->count; first++) {
        ht_string rest = ht_name_slice(name, first, name->count);
        bool symbol = rest.length > 2 && ht_is_ascii_upper(rest.data[0]);
        if (rest.data[-1] == ' ' && (symbol || first + 3 <= name->count) && ht_search_spellings(search, rest)) {
            return true;
        }
    }
    return false;
}

/* A gene that was long the only one of its name is listed with a 1 or an A, which texts leave out. */
static bool match_first_of_name(ht_search *search, ht_string text) {
    static const char *const ENDINGS[] = {" protein", " 1", " A"};
    char longer[HT_NAME_MAX_BYTES];
    for (size_t i = 0; text.length + sizeof " protein" < sizeof longer && i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        char *end = stpcpy(mempcpy(longer, text.data, text.length), ENDINGS[i]);
        if (ht_search_name(search, (ht_string){longer, (size_t)(end - longer)}, "part of the entry's name")) {
            return true;
        }
    }
    return false;
}

bool ht_match_gene_in_part(ht_search *search, const ht_name *name) {
    return match_first_of_name(search, name->text) || match_two_names(search, name) || match_isoform(search, name) ||
           match_last_words(search, name);
}
