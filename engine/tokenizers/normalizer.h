/* The normalizers of a tokenizer.json, applied to one word at a time. BERT's own is part of words.c. */
#ifndef HT_ENGINE_TOKENIZERS_NORMALIZER_H
#define HT_ENGINE_TOKENIZERS_NORMALIZER_H

#include "engine/text/utf8.h"

/* NFKC makes at most 33 bytes of a character, so this holds any word. */
enum { HT_NORMALIZED_WORD_BYTES = 3328, HT_MAX_NORMALIZER_STEPS = 8 };

typedef enum {
    HT_NORMALIZE_NFC,
    HT_NORMALIZE_NFD,
    HT_NORMALIZE_NFKC,
    HT_NORMALIZE_NFKD,
    HT_NORMALIZE_LOWER_CASE,
    HT_NORMALIZE_STRIP_ACCENTS,
    HT_NORMALIZE_CHARSMAP, /* SentencePiece's precompiled table of replacements. */
} ht_normalizer_step;

/* Zero is one that changes nothing. */
typedef struct {
    ht_normalizer_step steps[HT_MAX_NORMALIZER_STEPS];
    size_t step_count;
    char *charsmap; /* Owned. */
    size_t charsmap_length;
} ht_normalizer;

typedef struct {
    size_t length;
    char data[HT_NORMALIZED_WORD_BYTES];
} ht_normalized_word;

/* A charsmap must pass this before it is used. */
bool ht_charsmap_is_valid(ht_string charsmap);

/* Returns `word` itself, or text in one of the buffers. It may be empty or hold white space. */
ht_string ht_normalizer_apply(const ht_normalizer *normalizer, ht_string word, ht_normalized_word buffers[2]);

#endif
