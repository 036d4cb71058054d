/* Cuts a sentence that is too long for the encoder into overlapping windows.
 *
 * Each word is owned by exactly one window, which also holds some words on either side of it, more of them after.
 * An entity belongs to the window that owns its first word, so none is found twice. */
#ifndef HT_ENGINE_BATCH_WINDOWS_H
#define HT_ENGINE_BATCH_WINDOWS_H

#include "engine/tokenizers/tokenizer.h"

/* Words of a sentence: start <= owned_start < owned_end <= end. */
typedef struct {
    uint32_t start, owned_start, owned_end, end;
    uint32_t pieces; /* With [CLS] and [SEP]. A word that alone is too long is cut to fit. */
} ht_window;

/* The window that owns the words from `first_owned` on. A sentence of up to `max_pieces` stays whole. */
ht_window ht_window_at(const ht_words *sentence, uint32_t first_owned, uint32_t max_pieces);

#endif
