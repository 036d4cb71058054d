/* One record on its way through the engine: its windows go out to batches, and their spans come back in any order and
 * on any thread. The result that the caller gets is the job's first member. */
#ifndef HT_ENGINE_SCHEDULE_JOB_H
#define HT_ENGINE_SCHEDULE_JOB_H

#include "engine/entities/traces.h"
#include "engine/schedule/lanes.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct ht_job {
    ht_result result;
    ht_document document;
    struct ht_links *links; /* One block from malloc, once the result is linked. */
    bool outermost;

    pthread_mutex_t lock; /* For these and result.error. */
    ht_spans spans;
    ht_traces traces;
    size_t result_bytes;
    atomic_bool failed;

    /* The scheduler's, under its lock. */
    ht_member member;
    STAILQ_ENTRY(ht_job) link;
    size_t holds; /* One while it has windows to give, and one for each that is in a batch or waits for one. */
    bool awaited, finished;
} ht_job;

typedef enum { HT_JOB_HAS_MORE, HT_JOB_HAS_NO_MORE, HT_JOB_DOES_NOT_FIT } ht_job_state;

ht_job *ht_job_new(const ht_record *record, const ht_record_options *options, uint64_t lane, ht_error *error);

/* Adds its next window to the batch, if it has one. One thread at a time. */
ht_job_state ht_job_feed(ht_job *job, const ht_model *model, ht_batcher *batcher);

/* Takes in what was found in one of its windows. `scratch` is the calling thread's. */
void ht_job_collect(ht_job *job, const ht_plan *plan, const ht_window_output *output, ht_spans *scratch);

/* The first error is the one that the result gets. */
void ht_job_fail(ht_job *job, const ht_error *error);

#endif
