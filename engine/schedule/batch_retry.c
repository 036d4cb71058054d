#include "engine/schedule/batch_retry.h"

#include "engine/base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_SPARE_CANDIDATES = 1 << 24 };

struct ht_runner {
    const ht_plan *plan;
    ht_network *network;
    pthread_mutex_t lock; /* For the spare, and for writing the failure. */
    ht_network *spare;    /* fp32 on the CPU, loaded when it is first needed. */
    atomic_bool failed;
    ht_error failure;
};

typedef struct {
    ht_runner *runner;
    int slot;
    ht_batcher *whole, *part;
    ht_candidates *found;
    ht_error *error;
} attempt;

ht_runner *ht_runner_new(const ht_plan *plan, ht_network *network) {
    ht_runner *runner = calloc(1, sizeof *runner);
    if (runner) {
        runner->plan = plan;
        runner->network = network;
        pthread_mutex_init(&runner->lock, NULL);
    }
    return runner;
}

void ht_runner_free(ht_runner *runner) {
    if (runner) {
        ht_network_free(runner->spare);
        pthread_mutex_destroy(&runner->lock);
        free(runner);
    }
}

/* A device that has failed once is not asked again. */
static bool run_on_device(const attempt *run, const ht_batch *batch, ht_outcome *outcome) {
    ht_runner *runner = run->runner;
    if (runner->failed) {
        *run->error = runner->failure;
        return false;
    }
    if (ht_network_run(runner->network, run->slot, batch, run->whole->traced, outcome, run->error)) {
        run->whole->met_nan |= outcome->not_finite;
        return true;
    }
    pthread_mutex_lock(&runner->lock);
    if (!runner->failed) {
        runner->failure = *run->error;
        runner->failed = true;
    }
    pthread_mutex_unlock(&runner->lock);
    return false;
}

static bool is_sound(const ht_outcome *outcome) {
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
static bool run_on_spare(const attempt *run, int entry) {
    ht_runner *runner = run->runner;
    if (!runner->spare) {
        size_t longest = (size_t)runner->plan->model->info.max_pieces;
        ht_backend_options options = {
            .numbers = HT_NUMBERS_FP32,
            .threads = 1,
            .min_candidates = ht_plan_most_candidates(runner->plan, longest, MOST_SPARE_CANDIDATES),
        };
        runner->spare = ht_network_new(runner->plan, ht_cpu_ops(), options, run->error);
    }
    ht_outcome outcome;
    ht_batcher_slice(run->part, run->whole, entry, entry + 1);
    if (!runner->spare ||
        !ht_network_run(runner->spare, 0, &run->part->batch, run->whole->traced, &outcome, run->error)) {
        return false;
    }
    if (!is_sound(&outcome)) {
        run->whole->entries[entry].status = outcome.not_finite ? HT_ERROR_NUMERIC : HT_ERROR_TOO_LARGE;
        return true;
    }
    return keep(run, &outcome, entry);
}

static bool run_entries(const attempt *run, int first, int end);

/* For entries that did not give a sound outcome together. */
static bool run_apart(const attempt *run, int first, int end) {
    if (end - first > 1) {
        int middle = first + (end - first) / 2;
        return run_entries(run, first, middle) && run_entries(run, middle, end);
    }
    pthread_mutex_lock(&run->runner->lock);
    bool ran = run_on_spare(run, first);
    pthread_mutex_unlock(&run->runner->lock);
    return ran;
}

static bool run_entries(const attempt *run, int first, int end) {
    ht_outcome outcome;
    ht_batcher_slice(run->part, run->whole, first, end);
    return run_on_device(run, &run->part->batch, &outcome) &&
           (is_sound(&outcome) ? keep(run, &outcome, first) : run_apart(run, first, end));
}

bool ht_runner_run(ht_runner *runner, int slot, ht_batcher *batcher, ht_candidates *found, ht_error *error) {
    attempt run = {.runner = runner, .slot = slot, .whole = batcher, .found = found, .error = error};
    ht_outcome outcome;
    found->count = 0;
    if (!run_on_device(&run, &batcher->batch, &outcome)) {
        return false;
    }
    if (is_sound(&outcome)) {
        return keep(&run, &outcome, 0);
    }
    run.part = ht_batcher_new(batcher->capacity, batcher->vocabulary);
    bool ran = run.part ? run_apart(&run, 0, batcher->batch.sentences) : ht_fail_memory(error);
    ht_batcher_free(run.part);
    return ran;
}

static int by_span(const void *first, const void *second) {
    const ht_candidate *a = first;
    const ht_candidate *b = second;
    return a->head != b->head   ? a->head - b->head
           : a->tail != b->tail ? a->tail - b->tail
           : a->type != b->type ? a->type - b->type
                                : a->decoder - b->decoder;
}

void ht_candidates_sort(ht_candidates *candidates) {
    if (candidates->count > 1) {
        qsort(candidates->items, candidates->count, sizeof *candidates->items, by_span);
    }
}
