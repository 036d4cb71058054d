#include "engine/text/capitals.h"

#include "engine/text/characters.h"

enum { CAPITALS_FOR_A_SMALL_LETTER = 10 };

bool ht_is_in_capitals(ht_string sentence) {
    size_t capitals = 0;
    size_t small = 0;
    for (size_t i = 0; i < sentence.length; i++) {
        capitals += sentence.data[i] >= 'A' && sentence.data[i] <= 'Z';
        small += sentence.data[i] >= 'a' && sentence.data[i] <= 'z';
    }
    return capitals > small * CAPITALS_FOR_A_SMALL_LETTER;
}

ht_string ht_recase(const ht_vocabulary *vocabulary, ht_string word, bool after_apostrophe,
                    char out[HT_WORD_MAX_BYTES]) {
    bool clitic = after_apostrophe && word.length == 1; /* JAPAN'S, WON'T */
    ht_string recased = {out, 0};
    for (size_t offset = 0; offset < word.length;) {
        bool keeps_case = offset == 0 && !clitic;
        uint32_t code = ht_utf8_next(word.data, &offset);
        recased.length += ht_utf8_put(keeps_case ? code : ht_character_lower(code), out + recased.length);
    }
    /* A word that is not listed has the id -1, which as unsigned comes last. */
    uint32_t as_it_is = (uint32_t)ht_vocabulary_find(vocabulary, word);
    return !clitic && as_it_is < (uint32_t)ht_vocabulary_find(vocabulary, recased) ? word : recased;
}
