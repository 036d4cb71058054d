#include "engine/schedule/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* A usual sentence takes about 500 bytes, so a full cache has about one item in each bucket. */
enum { BYTES_PER_BUCKET = 512, MALLOC_OVERHEAD = 16 };

struct ht_cache_item {
    LIST_ENTRY(ht_cache_item) bucket;
    TAILQ_ENTRY(ht_cache_item) use; /* Once it is filled. */
    ht_cache_waiters waiters;
    bool filled;
    size_t bytes; /* With its candidates and waiters. */
    ht_candidate *candidates;
    size_t candidate_count;
    uint64_t hash;
    size_t key_length;
    int32_t key[];
};

typedef LIST_HEAD(, ht_cache_item) item_list;

struct ht_cache {
    uint64_t seed;
    size_t capacity, bucket_count;

    pthread_mutex_t lock; /* For all below, and for the items. */
    size_t bytes;
    size_t evictable_bytes;             /* Those of the filled items. */
    TAILQ_HEAD(, ht_cache_item) by_use; /* The filled items, least recently used first. */
    item_list buckets[];
};

ht_cache *ht_cache_new(size_t capacity) {
    size_t bucket_count = capacity / BYTES_PER_BUCKET + 1;
    ht_cache *cache = calloc(1, sizeof *cache + bucket_count * sizeof(item_list));
    if (!cache) {
        return NULL;
    }
    if (getrandom(&cache->seed, sizeof cache->seed, GRND_NONBLOCK) != sizeof cache->seed) {
        cache->seed = (uintptr_t)cache;
    }
    cache->capacity = capacity;
    cache->bucket_count = bucket_count;
    cache->bytes = bucket_count * sizeof(item_list);
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->by_use);
    return cache;
}

uint64_t ht_cache_hash(const ht_cache *cache, const int32_t *key, size_t length) {
    uint64_t hash = cache->seed;
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (uint32_t)key[i]) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32U;
    }
    return hash;
}

/* ---- With the lock ---- */

static void remove_item(ht_cache *cache, ht_cache_item *item) {
    LIST_REMOVE(item, bucket);
    if (item->filled) {
        TAILQ_REMOVE(&cache->by_use, item, use);
        cache->evictable_bytes -= item->bytes;
    }
    cache->bytes -= item->bytes;
    free(item->candidates);
    free(item);
}

static void evict_down_to(ht_cache *cache, size_t bytes) {
    ht_cache_item *item = TAILQ_FIRST(&cache->by_use);
    while (item && cache->bytes > bytes) {
        ht_cache_item *next = TAILQ_NEXT(item, use);
        remove_item(cache, item);
        item = next;
    }
}

/* Evicts items until `bytes` more fit. If they never would, it evicts none. */
static bool make_room(ht_cache *cache, size_t bytes) {
    if (cache->bytes - cache->evictable_bytes + bytes > cache->capacity) {
        return false;
    }
    evict_down_to(cache, cache->capacity - bytes);
    return true;
}

/* Adds the cost to the cache's bytes and to *item_bytes. NULL: there is no room. */
static void *allocate(ht_cache *cache, size_t size, size_t *item_bytes) {
    if (!make_room(cache, size + MALLOC_OVERHEAD)) {
        return NULL;
    }
    void *memory = malloc(size);
    if (memory) {
        cache->bytes += size + MALLOC_OVERHEAD;
        *item_bytes += size + MALLOC_OVERHEAD;
    }
    return memory;
}

static item_list *bucket_of(ht_cache *cache, uint64_t hash) {
    return &cache->buckets[hash % cache->bucket_count];
}

static ht_cache_item *find_item(ht_cache *cache, const ht_cache_query *query) {
    ht_cache_item *item = NULL;
    LIST_FOREACH (item, bucket_of(cache, query->hash), bucket) {
        if (item->hash == query->hash && item->key_length == query->key_length &&
            memcmp(item->key, query->key, query->key_length * sizeof *query->key) == 0) {
            break;
        }
    }
    return item;
}

static ht_cache_item *add_item(ht_cache *cache, const ht_cache_query *query) {
    size_t key_bytes = query->key_length * sizeof *query->key;
    size_t bytes = 0;
    ht_cache_item *item = allocate(cache, sizeof *item + key_bytes, &bytes);
    if (!item) {
        return NULL;
    }
    *item = (ht_cache_item){.bytes = bytes, .hash = query->hash, .key_length = query->key_length};
    memcpy(item->key, query->key, key_bytes);
    LIST_INSERT_HEAD(bucket_of(cache, query->hash), item, bucket);
    return item;
}

static size_t word_bytes_size(const ht_batch_entry *entry) {
    return (entry->window.end - entry->window.start) * sizeof(ht_range);
}

static ht_cache_answer add_waiter(ht_cache *cache, ht_cache_item *item, const ht_cache_query *query) {
    ht_cache_waiter *waiter = allocate(cache, sizeof *waiter + word_bytes_size(query->entry), &item->bytes);
    if (!waiter) {
        return HT_CACHE_MISS;
    }
    waiter->entry = *query->entry;
    memcpy(waiter->word_bytes, query->word_bytes, word_bytes_size(query->entry));
    SLIST_INSERT_HEAD(&item->waiters, waiter, link);
    return HT_CACHE_WAIT;
}

static ht_cache_waiters take_waiters(ht_cache *cache, ht_cache_item *item) {
    ht_cache_waiters waiters = item->waiters;
    SLIST_INIT(&item->waiters);
    const ht_cache_waiter *waiter = NULL;
    SLIST_FOREACH(waiter, &waiters, link) {
        size_t bytes = sizeof *waiter + word_bytes_size(&waiter->entry) + MALLOC_OVERHEAD;
        item->bytes -= bytes;
        cache->bytes -= bytes;
    }
    return waiters;
}

static ht_cache_answer copy_candidates(ht_cache *cache, ht_cache_item *item, ht_candidates *found) {
    found->count = 0;
    if (!ht_array_reserve(found, item->candidate_count)) {
        return HT_CACHE_MISS;
    }
    for (size_t i = 0; i < item->candidate_count; i++) {
        found->items[found->count++] = item->candidates[i];
    }
    TAILQ_REMOVE(&cache->by_use, item, use);
    TAILQ_INSERT_TAIL(&cache->by_use, item, use);
    return HT_CACHE_HIT;
}

static void store_candidates(ht_cache *cache, ht_cache_item *item, const ht_candidate *candidates, size_t count) {
    if (count > 0) {
        item->candidates = allocate(cache, count * sizeof *candidates, &item->bytes);
        if (!item->candidates) {
            remove_item(cache, item);
            return;
        }
        memcpy(item->candidates, candidates, count * sizeof *candidates);
    }
    item->candidate_count = count;
    item->filled = true;
    cache->evictable_bytes += item->bytes;
    TAILQ_INSERT_TAIL(&cache->by_use, item, use);
}

/* ---- The caller's side ---- */

ht_cache_answer ht_cache_find(ht_cache *cache, const ht_cache_query *query, ht_candidates *found,
                              ht_cache_item **pending) {
    ht_cache_answer answer = HT_CACHE_MISS;
    *pending = NULL;
    pthread_mutex_lock(&cache->lock);
    ht_cache_item *item = find_item(cache, query);
    if (!item) {
        *pending = add_item(cache, query);
    } else if (item->filled) {
        answer = copy_candidates(cache, item, found);
    } else {
        answer = add_waiter(cache, item, query);
    }
    pthread_mutex_unlock(&cache->lock);
    return answer;
}

ht_cache_waiters ht_cache_fill(ht_cache *cache, ht_cache_item *item, const ht_candidate *candidates, size_t count) {
    pthread_mutex_lock(&cache->lock);
    ht_cache_waiters waiters = take_waiters(cache, item);
    store_candidates(cache, item, candidates, count);
    pthread_mutex_unlock(&cache->lock);
    return waiters;
}

ht_cache_waiters ht_cache_abandon(ht_cache *cache, ht_cache_item *item) {
    pthread_mutex_lock(&cache->lock);
    ht_cache_waiters waiters = take_waiters(cache, item);
    remove_item(cache, item);
    pthread_mutex_unlock(&cache->lock);
    return waiters;
}

size_t ht_cache_bytes(ht_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    size_t bytes = cache->bytes;
    pthread_mutex_unlock(&cache->lock);
    return bytes;
}

void ht_cache_free(ht_cache *cache) {
    if (!cache) {
        return;
    }
    evict_down_to(cache, 0);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}
