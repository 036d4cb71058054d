/* The candidates of windows that the model has already seen. When it is full, the least recently used go first.
 *
 * A window that is not there gets a pending item. Copies that come before that item is filled wait on it, so the model
 * runs once for them all. Keys are compared in full, never by their hashes alone. Any thread may call. */
#ifndef HT_ENGINE_SCHEDULE_CACHE_H
#define HT_ENGINE_SCHEDULE_CACHE_H

#include "engine/batch/batcher.h"

#include <sys/queue.h>

typedef struct ht_cache ht_cache;

typedef struct {
    const int32_t *key;
    size_t key_length;
    uint64_t hash; /* Of the key. */
    /* These are copied if the window has to wait. */
    const ht_batch_entry *entry;
    const ht_range *word_bytes; /* One for each word of the entry's window. */
} ht_cache_query;

typedef struct ht_cache_waiter {
    SLIST_ENTRY(ht_cache_waiter) link;
    ht_batch_entry entry;
    ht_range word_bytes[];
} ht_cache_waiter;

typedef SLIST_HEAD(, ht_cache_waiter) ht_cache_waiters;

typedef enum { HT_CACHE_MISS, HT_CACHE_HIT, HT_CACHE_WAIT } ht_cache_answer;

/* `capacity` bounds all of its memory: the table, the items and the waiters. NULL: out of memory. */
ht_cache *ht_cache_new(size_t capacity);
/* No item may be pending. */
void ht_cache_free(ht_cache *cache);

/* With a random seed, so that no text can be written to fill one bucket. */
uint64_t ht_cache_hash(const ht_cache *cache, const int32_t *key, size_t length);

/* HIT: `found` is replaced by the window's candidates.
 * WAIT: the window will come back as a waiter from ht_cache_fill or ht_cache_abandon.
 * MISS: the caller runs the window. Unless there was no room, *pending is set, and must go to one of those two. */
ht_cache_answer ht_cache_find(ht_cache *cache, const ht_cache_query *query, ht_candidates *found,
                              ht_cache_item **pending);

/* These end a pending item, and return its waiters, each of which the caller frees. */
ht_cache_waiters ht_cache_fill(ht_cache *cache, ht_cache_item *item, const ht_candidate *candidates, size_t count);
ht_cache_waiters ht_cache_abandon(ht_cache *cache, ht_cache_item *item);

size_t ht_cache_bytes(ht_cache *cache);

#endif
