/* A text made from another, with a map from its bytes back to that source. */
#ifndef HT_ENGINE_TEXT_REWRITE_H
#define HT_ENGINE_TEXT_REWRITE_H

#include "engine/base/array.h"
#include "engine/text/utf8.h"

/* The text from `start` to the next segment. */
typedef struct {
    uint32_t start;
    ht_range source;
    bool copied; /* Byte for byte. Otherwise each of its bytes stands for the whole source. */
} ht_segment;

/* Start with only `source` set, give the edits in order, and finish. Without an edit, nothing is allocated. */
typedef struct {
    ht_string source;
    size_t done; /* The source has been copied or replaced up to here. */
    HT_ARRAY(char) text;
    HT_ARRAY(ht_segment) segments;
    bool out_of_memory;
} ht_rewrite;

/* Copies the source up to `start`, and puts `replacement` in place of the bytes from there to `end`. */
void ht_rewrite_replace(ht_rewrite *rewrite, size_t start, size_t end, const char *replacement);

/* Copies the source up to `end`. */
void ht_rewrite_keep(ht_rewrite *rewrite, size_t end);

/* Copies the rest. False: memory ran out, now or earlier. */
bool ht_rewrite_finish(ht_rewrite *rewrite);

void ht_rewrite_destroy(ht_rewrite *rewrite);

/* Of a finished rewrite. */
ht_string ht_rewrite_text(const ht_rewrite *rewrite);

/* The source from the first to the last character of a range of the text, which is not empty. */
ht_range ht_rewrite_source(const ht_rewrite *rewrite, ht_range range);

#endif
