/* The English and German words that the rules for dots, hyphens and superscripts go by. */
#ifndef HT_ENGINE_TEXT_LEXICON_H
#define HT_ENGINE_TEXT_LEXICON_H

#include <headtail.h>

typedef enum {
    HT_WORDS_NEVER_LAST,    /* Abbreviations that something must follow: Dr, e.g, bzw */
    HT_WORDS_BEFORE_NUMBER, /* Abbreviations only if a number follows: No, Art, Mar */
    HT_WORDS_MAYBE_LAST,    /* Abbreviations that can end a sentence: Inc, etc, al */
    HT_WORDS_UNITS,         /* Written with a dot by some, and often last: min, hr */
    HT_WORDS_OPENERS,       /* Capitalised only at the start of a sentence: The, However, Dabei */
    HT_WORDS_BEFORE_LETTER, /* A letter after these is a label: vitamin, type, Plan */
    HT_WORDS_BEFORE_ORDINAL,
    HT_WORDS_AFTER_ORDINAL,
    HT_WORDS_EXCLAIMED,     /* Names that end in an exclamation mark. */
    HT_WORDS_BEFORE_HYPHEN, /* A hyphen after these belongs to the word: beta, non */
    HT_WORDS_AFTER_HYPHEN,  /* A hyphen before these does: dependent, based */
    HT_WORDS_CONJUNCTIONS,
    HT_WORDS_BEFORE_SUPERSCRIPT, /* What is raised after these is no citation: cm, Ser */
    HT_WORDS_ISOTOPES,
    HT_WORDS_DOMAINS, /* The common top-level domains. */
} ht_word_list;

/* An entry in lower case also matches with a capital first letter, and in capitals from four letters on. */
bool ht_is_listed(ht_word_list list, ht_string word);

#endif
