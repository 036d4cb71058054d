/* Tokens that were added to a trained tokenizer. Each is one piece wherever it stands: within a word, or across several
 * ("COVID-19"), which then become one word. */
#ifndef HT_ENGINE_TOKENIZERS_ADDED_TOKENS_H
#define HT_ENGINE_TOKENIZERS_ADDED_TOKENS_H

#include "engine/base/array.h"
#include "engine/tokenizers/vocabulary.h"

typedef struct {
    int32_t id;
    char *content;
    bool normalized;  /* If not, the text must have the content just as it is. */
    bool single_word; /* No letter or digit may touch it. */
    bool takes_space_before, takes_space_after;
} ht_added_token;

/* Zero is an empty list. */
typedef struct {
    HT_ARRAY(ht_added_token) tokens;
    ht_vocabulary *index; /* From a token's normalized text to its place in `tokens`. */
} ht_added_tokens;

void ht_added_tokens_destroy(ht_added_tokens *added);

/* The longest token at an offset of a normalized sentence, and its length there. NULL if there is none. */
const ht_added_token *ht_added_tokens_match(const ht_added_tokens *added, ht_string sentence, size_t offset,
                                            size_t *length);

#endif
