/* Gives each window's candidates to its job, whether they come from a batch or from the cache. Each of the scheduler's
 * threads has a collector of its own, and calls it without the scheduler's lock. */
#ifndef HT_ENGINE_SCHEDULE_COLLECTOR_H
#define HT_ENGINE_SCHEDULE_COLLECTOR_H

#include "engine/entities/nesting.h"
#include "engine/network/plan.h"
#include "engine/schedule/cache.h"

typedef struct {
    const ht_plan *plan;
    ht_cache *cache;            /* NULL if there is none. */
    ht_engine_metrics *metrics; /* It counts sentences, hits and misses here. */
    ht_candidates candidates;   /* The caller puts a batch's here. */
    ht_spans spans;
    HT_ARRAY(int32_t) key;
} ht_collector;

void ht_collector_destroy(ht_collector *collector);

/* Looks up the window that was added last. Unless the answer is MISS, the window is taken out of the batch. After HIT
 * its job has its spans, and after WAIT some thread's ht_collect_batch will give them. */
ht_cache_answer ht_collect_from_cache(ht_collector *collector, ht_batcher *batcher);

/* `failure` is NULL if the batch ran. Returns the windows outside the batch that waited for it. They have been served
 * too, and the caller frees them. */
ht_cache_waiters ht_collect_batch(ht_collector *collector, const ht_batcher *batcher, const ht_error *failure);

#endif
