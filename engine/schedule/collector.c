#include "engine/schedule/collector.h"

#include "engine/schedule/batch_retry.h"
#include "engine/schedule/job.h"

#include <stdlib.h>

void ht_collector_destroy(ht_collector *collector) {
    free(collector->candidates.items);
    free(collector->spans.items);
    free(collector->key.items);
}

static void give_to_job(ht_collector *collector, ht_window_output output, const ht_error *failure) {
    ht_job *job = output.entry->owner;
    output.document = &job->document;
    if (failure) {
        ht_job_fail(job, failure);
    } else {
        ht_job_collect(job, collector->plan, &output, &collector->spans);
    }
    if (output.entry->window.owned_start == 0) {
        collector->metrics->sentences++;
    }
}

/* The key is all that the model is given for a window: its pieces, and which of them make each word. */
static bool make_key(ht_collector *collector, const ht_batch *batch, int window) {
    int32_t first_piece = batch->sentence_pieces[window];
    int32_t pieces = batch->sentence_pieces[window + 1] - first_piece;
    int32_t first_word = batch->sentence_words[window];
    int32_t words = batch->sentence_words[window + 1] - first_word;
    collector->key.count = 0;
    if (!ht_array_reserve(&collector->key, (size_t)(1 + pieces + 2 * words))) {
        return false;
    }
    int32_t *key = collector->key.items;
    *key++ = pieces;
    for (int32_t piece = first_piece; piece < first_piece + pieces; piece++) {
        *key++ = batch->piece_ids[piece];
    }
    for (int32_t word = first_word; word < first_word + words; word++) {
        *key++ = batch->word_first_piece[word] - first_piece;
        *key++ = batch->word_piece_count[word];
    }
    collector->key.count = (size_t)(key - collector->key.items);
    return true;
}

ht_cache_answer ht_collect_from_cache(ht_collector *collector, ht_batcher *batcher) {
    int last = batcher->batch.sentences - 1;
    ht_batch_entry *entry = &batcher->entries[last];
    const ht_job *job = entry->owner;
    /* A trace needs every span, and the cache holds only those that passed the gates. */
    if (!collector->cache || job->document.record.trace) {
        return HT_CACHE_MISS;
    }
    if (!make_key(collector, &batcher->batch, last)) {
        return HT_CACHE_MISS;
    }
    ht_cache_query query = {
        .key = collector->key.items,
        .key_length = collector->key.count,
        .hash = ht_cache_hash(collector->cache, collector->key.items, collector->key.count),
        .entry = entry,
        .word_bytes = batcher->word_bytes + batcher->sentence_words[last],
    };
    ht_cache_answer answer = ht_cache_find(collector->cache, &query, &collector->candidates, &entry->pending);
    if (answer == HT_CACHE_MISS) {
        collector->metrics->cache_misses++;
        return answer;
    }
    if (answer == HT_CACHE_HIT) {
        ht_window_output output = {
            .entry = entry,
            .word_bytes = query.word_bytes,
            .candidates = collector->candidates.items,
            .count = collector->candidates.count,
        };
        give_to_job(collector, output, NULL);
        collector->metrics->cache_hits++;
    }
    ht_batcher_remove_last(batcher);
    return answer;
}

/* Takes a window's candidates from the batch's sorted list, from *next on, and numbers their words within the window.
 */
static ht_window_output take_output(ht_candidates *candidates, size_t *next, const ht_batcher *batcher, int window) {
    int32_t first_word = batcher->sentence_words[window];
    ht_window_output output = {.entry = &batcher->entries[window], .word_bytes = batcher->word_bytes + first_word};
    while (*next < candidates->count && candidates->items[*next].head < batcher->sentence_words[window + 1]) {
        ht_candidate *candidate = &candidates->items[(*next)++];
        candidate->head -= first_word;
        candidate->tail -= first_word;
        if (output.count++ == 0) {
            output.candidates = candidate;
        }
    }
    return output;
}

static const ht_error *failure_of(const ht_batch_entry *entry, const ht_error *batch_failure) {
    static const ht_error NOT_FINITE = {HT_ERROR_NUMERIC, "the model gave a NaN or an infinity, in fp32 too"};
    static const ht_error TOO_MANY = {HT_ERROR_TOO_LARGE, "the model found millions of spans in one sentence"};
    if (batch_failure || entry->status == HT_OK) {
        return batch_failure;
    }
    return entry->status == HT_ERROR_NUMERIC ? &NOT_FINITE : &TOO_MANY;
}

/* Ends the window's pending item. Its waiters get the same output or failure, and move to `served`. */
static void serve_waiters(ht_collector *collector, ht_window_output output, const ht_error *failure, bool traced,
                          ht_cache_waiters *served) {
    ht_cache_waiters waiters;
    /* A traced batch brings every span of every window, which is too many to keep. */
    if (failure || traced) {
        waiters = ht_cache_abandon(collector->cache, output.entry->pending);
    } else {
        waiters = ht_cache_fill(collector->cache, output.entry->pending, output.candidates, output.count);
    }
    while (!SLIST_EMPTY(&waiters)) {
        ht_cache_waiter *waiter = SLIST_FIRST(&waiters);
        SLIST_REMOVE_HEAD(&waiters, link);
        output.entry = &waiter->entry;
        output.word_bytes = waiter->word_bytes;
        give_to_job(collector, output, failure);
        collector->metrics->cache_hits++;
        SLIST_INSERT_HEAD(served, waiter, link);
    }
}

ht_cache_waiters ht_collect_batch(ht_collector *collector, const ht_batcher *batcher, const ht_error *failure) {
    ht_cache_waiters served = SLIST_HEAD_INITIALIZER(served);
    ht_candidates_sort(&collector->candidates);
    size_t next = 0;
    for (int window = 0; window < batcher->batch.sentences; window++) {
        ht_window_output output = take_output(&collector->candidates, &next, batcher, window);
        const ht_error *window_failure = failure_of(output.entry, failure);
        give_to_job(collector, output, window_failure);
        if (output.entry->pending) {
            serve_waiters(collector, output, window_failure, batcher->traced, &served);
        }
    }
    return served;
}
