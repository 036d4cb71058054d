/* Names as they are compared: words of letters or of digits, in lower case and without accents.
 * Index files hold the keys that are made here, so a change to them needs a new HT_INDEX_VERSION. */
#ifndef HT_ENGINE_LINK_NAMES_H
#define HT_ENGINE_LINK_NAMES_H

#include "engine/link/hash.h"
#include "engine/link/types.h"
#include "engine/text/utf8.h"

enum { HT_NAME_MAX_WORDS = 48, HT_NAME_MAX_BYTES = 320 };

typedef struct {
    ht_range source;  /* Where it stands in the text. */
    ht_string folded; /* "&" is "and", and a lone Greek letter is its English name. */
    bool digits;
} ht_name_word;

/* Reads the next word of valid UTF-8 into `buffer`, and moves *offset past it. False: there is none. A word that does
 * not fit has an empty `folded`. */
bool ht_next_name_word(ht_string text, size_t *offset, char *buffer, size_t capacity, ht_name_word *word);

/* Its words point into it, so do not copy one. */
typedef struct {
    ht_string text;
    ht_name_word words[HT_NAME_MAX_WORDS];
    size_t count;
    char folded[HT_NAME_MAX_BYTES];
} ht_name;

/* False if the text has no word, or is too long for a name. */
bool ht_name_read(ht_string text, ht_name *name);

/* The same for "IL-2", "IL 2" and "il2". Start from HT_HASH_START. */
uint64_t ht_key_add(uint64_t key, const ht_name_word *word, bool after_digits);
uint64_t ht_name_key(const ht_name *name);

/* The same whatever the order of the words, their plurals, British spellings and words such as "of". */
uint64_t ht_name_loose_key(const ht_name *name);

/* What the loose key is made of. Stems are no longer than their words. */
typedef struct {
    ht_string stems[HT_NAME_MAX_WORDS];
    size_t count;
    char text[HT_NAME_MAX_BYTES];
} ht_stems;

void ht_name_stems(const ht_name *name, ht_stems *stems);

/* The text of some of the words, from `first` up to `end`. */
ht_string ht_name_slice(const ht_name *name, size_t first, size_t end);

/* The words that are left without an article, a possessive, a person's titles or a company's legal form. */
ht_range ht_name_core(const ht_name *name, ht_family family);

/* The length of a folded word without the ending of a regular plural. */
size_t ht_singular_length(ht_string word);

/* The key of some of a name's words, without possessives and with the last in the singular. No index holds it. */
uint64_t ht_name_singular_key(const ht_name *name, ht_range words, ht_family family);

/* Whether the word at `index` is the s of a possessive. */
bool ht_name_has_possessive_at(const ht_name *name, size_t index);

/* `list` has words with a space before and after each. */
bool ht_word_in(ht_string word, const char *list);

/* "II" gives "2". NULL for all but the Roman numerals up to 13. */
const char *ht_roman_value(ht_string word);

#endif
