#include "engine/link/rules/rules.h"

/* A text and a vocabulary often differ in how they end a name. */
static const struct {
    const char *own, *other;
} ENDINGS[] = {
    {"ate", "ic acid"}, {"ates", "ic acid"}, {"ic acid", "ate"}, {" drugs", " agents"}, {" drug", " agents"},
    {" agents", ""},    {" drugs", ""},      {" drug", ""},      {"", " compounds"},    {"", " agents"},
    {"", " radical"},   {"olic", "ols"},     {"olics", "ols"},
};

static bool match_other_ending(ht_search *search, ht_string text) {
    char changed[HT_NAME_MAX_BYTES];
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        size_t own = strlen(ENDINGS[i].own), kept = text.length - own;
        if (text.length < own + 4 || kept + strlen(ENDINGS[i].other) >= sizeof changed ||
            !ht_ends_with(text, ENDINGS[i].own)) {
            continue;
        }
        char *end = stpcpy(mempcpy(changed, text.data, kept), ENDINGS[i].other);
        if (ht_search_name(search, (ht_string){changed, (size_t)(end - changed)}, "another ending")) {
            return true;
        }
    }
    return false;
}

/* "[3H]-arginine", "13C-glucose" */
static bool match_without_label(ht_search *search, const ht_name *name) {
    if (name->count < 3 || !ht_word_in(name->words[0].folded, " 2 3 11 13 14 15 18 32 35 123 125 131 ") ||
        !ht_word_in(name->words[1].folded, " h c n o f p s i ") || name->text.data[name->words[0].source.end] == '-') {
        return false;
    }
    ht_string rest = ht_name_slice(name, 2, name->count);
    return rest.length > 3 && ht_search_spellings(search, rest);
}

bool ht_match_chemical(ht_search *search, const ht_name *name) {
    return match_other_ending(search, name->text) || match_without_label(search, name);
}
