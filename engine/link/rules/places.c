#include "engine/link/rules/rules.h"

#include <stdio.h>

/* First words that news shortens and a gazetteer does not, or the reverse. */
static const struct {
    const char *own, *other;
} FIRST_WORDS[] = {{" st ", "Saint"}, {" saint ", "St"}, {" mt ", "Mount"}, {" ft ", "Fort"},
                   {" n ", "North"},  {" s ", "South"},  {" e ", "East"},   {" w ", "West"}};

bool ht_match_place(ht_search *search, const ht_name *name) {
    for (size_t i = 0; name->count > 1 && i < sizeof FIRST_WORDS / sizeof *FIRST_WORDS; i++) {
        if (ht_word_in(name->words[0].folded, FIRST_WORDS[i].own)) {
            ht_string rest = ht_name_slice(name, 1, name->count);
            char whole[HT_NAME_MAX_BYTES];
            int length = snprintf(whole, sizeof whole, "%s %.*s", FIRST_WORDS[i].other, (int)rest.length, rest.data);
            return (size_t)length < sizeof whole && ht_search_name(search, ht_string_of(whole), "written out");
        }
    }
    return false;
}
