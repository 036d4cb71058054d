#include "engine/schedule/batch_retry.h"

#include "engine/base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_FALLBACK_CANDIDATES = 1 << 24 };

struct ht_batch_retry {
    const ht_plan *plan;
    ht_network *network;
    pthread_mutex_t lock; /* For the fallback, and for writing the failure. */
    ht_network *fallback; /* fp32 on the CPU, loaded when it is first needed. */
    atomic_bool failed;
    ht_error failure;
};

typedef struct {
    ht_batch_retry *retry;
    int slot;
    ht_batcher *whole, *part;
    ht_candidates *found;
    ht_error *error;
} attempt;

ht_batch_retry *ht_batch_retry_new(const ht_plan *plan, ht_network *network) {
    ht_batch_retry *retry = calloc(1, sizeof *retry);
    if (retry) {
        retry->plan = plan;
        retry->network = network;
        pthread_mutex_init(&retry->lock, NULL);
    }
    return retry;
}

void ht_batch_retry_free(ht_batch_retry *retry) {
    if (retry) {
        ht_network_free(retry->fallback);
        pthread_mutex_destroy(&retry->lock);
        free(retry);
    }
}

/* A device that has failed once is not asked again. */
static bool run_on_device(const attempt *run, const ht_batch *batch, ht_outcome *outcome) {
    ht_batch_retry *retry = run->retry;
    if (retry->failed) {
        *run->error = retry->failure;
        return false;
    }
    if (ht_network_run(retry->network, run->slot, batch, run->whole->traced, outcome, run->error)) {
        run->whole->met_nan |= outcome->not_finite;
        return true;
    }
    pthread_mutex_lock(&retry->lock);
    if (!retry->failed) {
        retry->failure = *run->error;
        retry->failed = true;
    }
    pthread_mutex_unlock(&retry->lock);
    return false;
}

static bool is_usable(const ht_outcome *outcome) {
    return !outcome->overflowed && !outcome->not_finite;
}

static bool keep(const attempt *run, const ht_outcome *outcome, int first) {
    if (!ht_array_reserve(run->found, (size_t)outcome->count)) {
        return ht_fail_memory(run->error);
    }
    int32_t first_word = run->whole->sentence_words[first];
    for (int32_t i = 0; i < outcome->count; i++) {
        ht_candidate candidate = outcome->candidates[i];
        candidate.head += first_word;
        candidate.tail += first_word;
        run->found->items[run->found->count++] = candidate;
    }
    return true;
}

/* With the lock. */
static bool run_on_fallback(const attempt *run, int entry) {
    ht_batch_retry *retry = run->retry;
    if (!retry->fallback) {
        size_t longest = (size_t)retry->plan->model->info.max_pieces;
        ht_backend_options options = {
            .numbers = HT_NUMBERS_FP32,
            .threads = 1,
            .min_candidates = ht_plan_most_candidates(retry->plan, longest, MOST_FALLBACK_CANDIDATES),
        };
        retry->fallback = ht_network_new(retry->plan, ht_cpu_ops(), options, run->error);
    }
    if (!retry->fallback) {
        return false;
    }
    ht_outcome outcome;
    ht_batcher_slice(run->part, run->whole, entry, entry + 1);
    if (!ht_network_run(retry->fallback, 0, &run->part->batch, run->whole->traced, &outcome, run->error)) {
        return false;
    }
    if (!is_usable(&outcome)) {
        run->whole->entries[entry].status = outcome.not_finite ? HT_ERROR_NUMERIC : HT_ERROR_TOO_LARGE;
        return true;
    }
    return keep(run, &outcome, entry);
}

static bool run_entries(const attempt *run, int first, int end);

/* For entries that did not give a usable outcome together. */
static bool run_apart(const attempt *run, int first, int end) {
    if (end - first > 1) {
        int middle = first + (end - first) / 2;
        if (!run_entries(run, first, middle)) {
            return false;
        }
        return run_entries(run, middle, end);
    }
    pthread_mutex_lock(&run->retry->lock);
    bool ran = run_on_fallback(run, first);
    pthread_mutex_unlock(&run->retry->lock);
    return ran;
}

static bool run_entries(const attempt *run, int first, int end) {
    ht_outcome outcome;
    ht_batcher_slice(run->part, run->whole, first, end);
    if (!run_on_device(run, &run->part->batch, &outcome)) {
        return false;
    }
    if (!is_usable(&outcome)) {
        return run_apart(run, first, end);
    }
    return keep(run, &outcome, first);
}

bool ht_batch_retry_run(ht_batch_retry *retry, int slot, ht_batcher *batcher, ht_candidates *found, ht_error *error) {
    attempt run = {.retry = retry, .slot = slot, .whole = batcher, .found = found, .error = error};
    ht_outcome outcome;
    found->count = 0;
    if (!run_on_device(&run, &batcher->batch, &outcome)) {
        return false;
    }
    if (is_usable(&outcome)) {
        return keep(&run, &outcome, 0);
    }
    run.part = ht_batcher_new(batcher->capacity, batcher->vocabulary);
    if (!run.part) {
        return ht_fail_memory(error);
    }
    bool ran = run_apart(&run, 0, batcher->batch.sentences);
    ht_batcher_free(run.part);
    return ran;
}

static int by_span(const void *first, const void *second) {
    const ht_candidate *a = first;
    const ht_candidate *b = second;
    if (a->head != b->head) {
        return a->head - b->head;
    }
    if (a->tail != b->tail) {
        return a->tail - b->tail;
    }
    if (a->type != b->type) {
        return a->type - b->type;
    }
    return a->decoder - b->decoder;
}

void ht_candidates_sort(ht_candidates *candidates) {
    if (candidates->count > 1) {
        qsort(candidates->items, candidates->count, sizeof *candidates->items, by_span);
    }
}
