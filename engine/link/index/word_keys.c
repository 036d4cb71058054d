#include "engine/link/index/word_keys.h"

enum { KEY_BYTES = 5, SHORTEST_WORD = 3, SHORT_NAME_WORDS = 2 };

bool ht_family_has_near_spellings(ht_family family) {
    return family == HT_FAMILY_DISEASE || family == HT_FAMILY_CHEMICAL || family == HT_FAMILY_ORGANIZATION ||
           family == HT_FAMILY_OTHER;
}

size_t ht_word_keys(const ht_roots *roots, ht_family family, uint64_t keys[HT_MAX_WORD_KEYS]) {
    /* Diseases are searched most, and would be lost among the far more numerous chemicals. */
    uint64_t part = family == HT_FAMILY_DISEASE;
    size_t count = 0;
    for (size_t i = 0; i < roots->count; i++) {
        ht_string word = roots->items[i].text;
        if (word.length < SHORTEST_WORD) {
            continue;
        }
        size_t length = word.length < KEY_BYTES ? word.length : KEY_BYTES;
        keys[count++] = ht_hash_pair(ht_hash_bytes(HT_HASH_START, word.data, length), part);
        if (roots->count <= SHORT_NAME_WORDS && word.length > KEY_BYTES + 1) {
            const char *ending = word.data + word.length - KEY_BYTES;
            keys[count++] = ht_hash_pair(ht_hash_bytes(HT_HASH_START, ending, KEY_BYTES), part + 2);
        }
    }
    return count;
}

uint64_t ht_trigram_bits(const ht_roots *roots) {
    uint64_t bits = 0;
    for (size_t i = 0; i < roots->count; i++) {
        uint32_t trigram = 0;
        for (size_t j = 0; j < roots->items[i].text.length; j++) {
            trigram = (trigram << 8U | (unsigned char)roots->items[i].text.data[j]) & 0xffffffU;
            if (j > 0) {
                bits |= UINT64_C(1) << (trigram * 0x9e3779b1U >> 26U);
            }
        }
    }
    return bits;
}
