/* BERT's tokenizer, with the bytes that each word came from. A tokenizer may be shared by threads. */
#ifndef HT_ENGINE_TOKENIZERS_TOKENIZER_H
#define HT_ENGINE_TOKENIZERS_TOKENIZER_H

#include "engine/base/array.h"
#include "engine/text/utf8.h"

typedef struct ht_tokenizer ht_tokenizer;

typedef struct {
    bool lower_case, strip_accents, split_cjk;
    bool spell_greek;       /* κ is read as kappa. */
    bool plain_punctuation; /* Curly quotes and dashes are read as their ASCII forms. */
    bool recase_capitals;   /* A sentence in capitals is read in Title Case. */
} ht_tokenizer_options;

typedef struct {
    int32_t size; /* Every piece's id is below this. */
    int32_t cls, sep, unknown;
} ht_vocabulary_info;

typedef struct {
    /* With the combining marks that follow it. Never empty. Starts and ends never go back, and words overlap only
     * where one is nothing but the marks of the one before. */
    ht_range bytes;
    uint32_t first_piece, piece_count; /* At least one piece. */
} ht_word;

typedef struct {
    HT_ARRAY(ht_word) words;
    HT_ARRAY(int32_t) pieces;
} ht_words;

/* `vocabulary` is the content of vocab.txt, unchecked; it is copied. The error does not name the file. */
ht_tokenizer *ht_tokenizer_new(ht_string vocabulary, ht_tokenizer_options options, ht_error *error);
void ht_tokenizer_free(ht_tokenizer *tokenizer);
ht_vocabulary_info ht_tokenizer_vocabulary(const ht_tokenizer *tokenizer);

/* Appends the words of text[range], without [CLS] or [SEP]. Offsets count from the start of `text`. False: out of
 * memory. */
bool ht_tokenize(const ht_tokenizer *tokenizer, ht_string text, ht_range range, ht_words *words);

#endif
