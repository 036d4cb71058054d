/* Text to words, and each word to its pieces. Words are the same for every model; the pieces are WordPiece's, BPE's or
 * Unigram's. A tokenizer may be shared by threads. */
#ifndef HT_ENGINE_TOKENIZERS_TOKENIZER_H
#define HT_ENGINE_TOKENIZERS_TOKENIZER_H

#include "engine/tokenizers/added_tokens.h"
#include "engine/tokenizers/bpe.h"
#include "engine/tokenizers/normalizer.h"
#include "engine/tokenizers/unigram.h"
#include "engine/tokenizers/words.h"

typedef enum { HT_TOKENIZER_WORDPIECE, HT_TOKENIZER_BPE, HT_TOKENIZER_UNIGRAM } ht_tokenizer_kind;

typedef struct {
    int32_t size; /* Every piece's id is below this. */
    int32_t cls, sep, unknown;
} ht_vocabulary_info;

/* It owns its parts. The reader of tokenizer.json fills one in from zero. */
typedef struct ht_tokenizer {
    ht_tokenizer_kind kind;
    ht_vocabulary_info info;
    ht_word_splitter splitter;
    ht_normalizer normalizer;
    ht_added_tokens added;
    ht_vocabulary *vocabulary;
    ht_bpe *bpe;
    ht_unigram unigram;
    /* BPE and Unigram spell a word differently after a space. These say where they read one that is not in the text. */
    bool space_before_first_word, space_after_added_token;
    bool keeps_lone_space; /* The space before an added token is a piece. */
} ht_tokenizer;

/* WordPiece from the content of a vocab.txt, which is unchecked and is copied. The error does not name the file. */
ht_tokenizer *ht_tokenizer_new(ht_string vocabulary, ht_tokenizer_options options, ht_error *error);
void ht_tokenizer_free(ht_tokenizer *tokenizer);
ht_vocabulary_info ht_tokenizer_vocabulary(const ht_tokenizer *tokenizer);

/* Makes the tokens in `added` findable, once the rest is complete. False: out of memory. */
bool ht_tokenizer_index_added_tokens(ht_tokenizer *tokenizer);

/* Appends the words of text[range], without [CLS] or [SEP]. Offsets count from the start of `text`. False: out of
 * memory. */
bool ht_tokenize(const ht_tokenizer *tokenizer, ht_string text, ht_range range, ht_words *words);

#endif
