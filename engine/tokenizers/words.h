/* Cuts text into words as BERT does, whatever the model: at white space, and around punctuation and CJK characters. */
#ifndef HT_ENGINE_TOKENIZERS_WORDS_H
#define HT_ENGINE_TOKENIZERS_WORDS_H

#include "engine/base/array.h"
#include "engine/text/utf8.h"

typedef struct {
    bool lower_case, strip_accents, split_cjk;
    bool spell_greek;       /* κ is read as kappa. */
    bool plain_punctuation; /* Curly quotes and dashes are read as their ASCII forms. */
    bool recase_capitals;   /* A sentence in capitals is read in Title Case. */
    bool keep_controls;     /* Control and zero-width characters are letters, and are not dropped. */
} ht_tokenizer_options;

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

/* A word as the model reads it. */
typedef struct {
    ht_string text;
    bool after_space; /* White space stands between it and the word before. False for the first. */
    bool too_long;    /* `text` is only its first HT_WORD_MAX_CHARACTERS. */
} ht_word_text;

typedef struct {
    ht_tokenizer_options options;
    bool splits_long_words; /* After each HT_WORD_MAX_CHARACTERS a new word starts, so none is too long. */
    char letters[256];      /* An ASCII letter or digit as the model reads it. 0 for every other byte. */
    uint8_t kinds[128];
} ht_word_splitter;

void ht_word_splitter_init(ht_word_splitter *splitter, ht_tokenizer_options options);

/* Gets each word just after it has been appended. False: out of memory. */
typedef bool (*ht_word_handler)(void *context, ht_word_text word);

/* Appends the words of text[range], with no pieces yet. False: out of memory. */
bool ht_split_words(const ht_word_splitter *splitter, ht_string text, ht_range range, ht_words *words,
                    ht_word_handler handler, void *context);

#endif
