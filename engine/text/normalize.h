/* Today's characters in the spelling of the corpora that the models learnt from.
 *
 * MEDLINE was ASCII when GENIA was made: "IκBα" was "IkappaBalpha", "Ca²⁺" was "Ca2+". A model that has only seen
 * those does not know the others, so the tokenizer reads them the old way. The text and its offsets do not change. */
#ifndef HT_ENGINE_TEXT_NORMALIZE_H
#define HT_ENGINE_TEXT_NORMALIZE_H

#include <stdbool.h>
#include <stdint.h>

enum { HT_NORMALIZED_BYTES = 8 };

/* The characters on either side are 0 at the ends of the text. */
typedef struct {
    uint32_t before, code, after;
} ht_character_in_text;

/* Both write a string of ASCII to `out`: either letters and digits, or one punctuation mark. False: the character
 * stays as it is. */
bool ht_normalize_greek(ht_character_in_text character, char out[HT_NORMALIZED_BYTES]);
bool ht_normalize_punctuation(uint32_t code, char out[HT_NORMALIZED_BYTES]);

#endif
