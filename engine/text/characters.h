/* Characters as Hugging Face's tokenizers see them.
 *
 * That library mixes three versions of Unicode, and utf8proc's version changes with the distribution. A model must
 * read a text the same way everywhere, so classes and lower case come from a table taken from the library's behaviour.
 * Only decompositions, which Unicode never changes, come from utf8proc. */
#ifndef HT_ENGINE_TEXT_CHARACTERS_H
#define HT_ENGINE_TEXT_CHARACTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    HT_CHARACTER_LETTER, /* Whatever is none of the others: digits and symbols too. */
    HT_CHARACTER_SPACE,
    HT_CHARACTER_DROPPED, /* Controls and zero-width characters. */
    HT_CHARACTER_PUNCTUATION,
    HT_CHARACTER_CJK,
    HT_CHARACTER_ACCENT,
} ht_character_kind;

typedef struct {
    ht_character_kind kind;
    bool decomposes;
} ht_character;

/* What byte-level BPE splits a word into runs of. */
typedef enum { HT_GROUP_LETTER, HT_GROUP_NUMBER, HT_GROUP_OTHER } ht_character_group;

enum { HT_LONGEST_DECOMPOSITION = 4, HT_DOTTED_CAPITAL_I = 0x130, HT_DOT_ABOVE = 0x307 };

ht_character ht_character_classify(uint32_t code);
ht_character_group ht_character_group_of(uint32_t code);

/* The first character of the lower case. Only İ has a second, the dot above. */
uint32_t ht_character_lower(uint32_t code);

/* NFD, or NFKD if `compatible`. Returns how many characters it wrote; what does not fit stays as it is. */
size_t ht_character_decompose(uint32_t code, bool compatible, uint32_t out[HT_LONGEST_DECOMPOSITION]);

/* Any combining mark, not only those that BERT strips. */
bool ht_character_is_mark(uint32_t code);

#endif
