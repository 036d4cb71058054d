/* Packs windows back to back into one batch, and remembers where each came from. */
#ifndef HT_ENGINE_BATCH_BATCHER_H
#define HT_ENGINE_BATCH_BATCHER_H

#include "engine/batch/windows.h"
#include "kernels/backend.h"

typedef HT_ARRAY(ht_candidate) ht_candidates;
typedef struct ht_cache_item ht_cache_item;

typedef struct {
    void *owner;
    uint32_t field, sentence;
    ht_window window;
    ht_status status;       /* Whether it could be run. */
    ht_cache_item *pending; /* The cache's item that its candidates will fill, or NULL. */
} ht_batch_entry;

typedef struct {
    ht_batch batch;
    ht_batch_entry *entries; /* (batch.sentences) */
    ht_range *word_bytes;    /* (batch.words): as the tokenizer gave them */
    bool traced;             /* One of its records wants every span. */
    bool met_nan;            /* The device gave a NaN or an infinity for it. */

    int capacity;
    ht_vocabulary_info vocabulary;
    int32_t *piece_ids, *sentence_pieces, *sentence_words, *word_first_piece, *word_piece_count;
} ht_batcher;

/* NULL: out of memory. */
ht_batcher *ht_batcher_new(int capacity, ht_vocabulary_info vocabulary);
void ht_batcher_free(ht_batcher *batcher);
void ht_batcher_clear(ht_batcher *batcher);

/* False, with nothing changed, if the entry's window does not fit. */
bool ht_batcher_add(ht_batcher *batcher, const ht_words *sentence, ht_batch_entry entry);
void ht_batcher_remove_last(ht_batcher *batcher);

/* Makes `part->batch` the sentences of `whole` from `first` up to `end`. */
void ht_batcher_slice(ht_batcher *part, const ht_batcher *whole, int first, int end);

#endif
