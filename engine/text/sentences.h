/* Cuts raw text into sentences by rule, one at a time, in time linear in the text. */
#ifndef HT_ENGINE_TEXT_SENTENCES_H
#define HT_ENGINE_TEXT_SENTENCES_H

#include "engine/text/utf8.h"

/* Finds the sentence after *cursor, which starts at 0, without outer white space. False at the end of the text. */
bool ht_next_sentence(ht_string text, ht_newlines newlines, size_t *cursor, ht_range *sentence);

#endif
