/* Whether a dot, a question mark or an exclamation mark ends a sentence, judged by the words around it. */
#ifndef HT_ENGINE_TEXT_SENTENCE_ENDS_H
#define HT_ENGINE_TEXT_SENTENCE_ENDS_H

#include "engine/text/utf8.h"

/* Offsets in bytes. In `said "No." Then`, the marks are the dot, and the end is after the quote. */
typedef struct {
    size_t sentence; /* Where the sentence starts. */
    size_t marks, marks_end;
    size_t end;
    size_t next; /* After the white space that follows, if there is any. */
} ht_stop;

/* Reads a bounded number of bytes on either side. */
bool ht_stop_ends_sentence(ht_string text, ht_stop stop);

#endif
