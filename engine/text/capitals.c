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

ht_string ht_recase(ht_string word, bool keeps_first, char *out) {
    ht_string recased = {out, 0};
    for (size_t offset = 0; offset < word.length;) {
        bool keeps_case = offset == 0 && keeps_first;
        uint32_t code = ht_utf8_next(word.data, &offset);
        recased.length += ht_utf8_put(keeps_case ? code : ht_character_lower(code), out + recased.length);
    }
    return recased;
}
