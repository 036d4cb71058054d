#include "engine/schedule/scheduler.h"

#include "engine/base/error.h"
#include "engine/schedule/batch_retry.h"
#include "engine/schedule/collector.h"
#include "engine/schedule/result.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

/* Empty records and cached windows add nothing to a batch. These limits end it anyway, so that their results go out. */
enum { MOST_EMPTY_JOBS = 256, MOST_CACHED_WINDOWS = 1024 };

typedef STAILQ_HEAD(, ht_job) job_list;

/* What one thread works with. */
typedef struct {
    ht_scheduler *scheduler;
    pthread_t id;
    bool started;
    int slot; /* The one that it has, or had last. */
    ht_batcher *batcher;
    ht_collector collector;
    int cached_windows; /* Those that it has left out of this batch. */
    job_list released;  /* Jobs that nothing holds any more, for it to finish. */
    size_t released_count;
    ht_engine_metrics metrics; /* Not yet added to the totals. */
} engine_thread;

struct ht_scheduler {
    const ht_plan *plan;
    ht_batch_retry *retry;
    ht_cache *cache;
    ht_scheduler_options options;
    int slots, target_pieces, descriptor;
    engine_thread *threads;

    pthread_mutex_t lock;        /* For all below. */
    pthread_cond_t may_start;    /* Wakes a thread that has no batch. */
    pthread_cond_t may_continue; /* Wakes those whose batch waits for a slot. */
    pthread_cond_t job_finished; /* Wakes the callers of ht_scheduler_tag. */
    ht_lanes lanes;
    job_list finished;
    bool *slot_taken;
    int free_slots;
    int open_batches;     /* Begun, and without a slot. */
    int unfilled_batches; /* Those of them that have room. */
    bool cores_taken, stopping;
    ht_engine_metrics metrics;
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* ---- With the lock ---- */

/* While the device is busy, one batch at a time gathers what comes, so that it gets few large ones. */
static bool should_start_batch(const ht_scheduler *scheduler) {
    return ht_lanes_waiting(&scheduler->lanes) && !scheduler->cores_taken &&
           (scheduler->open_batches < scheduler->free_slots || scheduler->unfilled_batches == 0);
}

static void wake_threads(ht_scheduler *scheduler) {
    if (should_start_batch(scheduler)) {
        pthread_cond_signal(&scheduler->may_start);
    }
    if (scheduler->open_batches > 0) {
        pthread_cond_broadcast(&scheduler->may_continue);
    }
}

static void release_hold(engine_thread *thread, ht_job *job) {
    static const ht_error CANCELLED = {HT_ERROR_CANCELLED, "the record's lane was cancelled"};
    if (--job->holds > 0) {
        return;
    }
    if (ht_lanes_cancelled(&job->member)) {
        ht_job_fail(job, &CANCELLED);
    }
    ht_lanes_leave(&job->member);
    STAILQ_INSERT_TAIL(&thread->released, job, link);
    thread->released_count++;
}

static ht_job *job_of(ht_member *member) {
    return (ht_job *)((char *)member - offsetof(ht_job, member));
}

/* Adds the job's next window to the batch, unless the cache answers it. The lock is released meanwhile. */
static ht_job_state add_window(engine_thread *thread, ht_job *job) {
    ht_scheduler *scheduler = thread->scheduler;
    /* The window's hold is taken first, since another thread may serve it as soon as it waits in the cache. */
    job->holds++;
    pthread_mutex_unlock(&scheduler->lock);
    int32_t before = thread->batcher->batch.sentences;
    ht_job_state state = ht_job_feed(job, scheduler->plan->model, thread->batcher);
    bool unanswered = false;
    if (thread->batcher->batch.sentences > before) {
        ht_cache_answer answer = ht_collect_from_cache(&thread->collector, thread->batcher);
        unanswered = answer != HT_CACHE_HIT;
        if (answer != HT_CACHE_MISS) {
            thread->cached_windows++;
        }
    }
    pthread_mutex_lock(&scheduler->lock);
    if (!unanswered) {
        job->holds--;
    }
    return state;
}

/* Gives a job its turn, and returns whether the batch is then full. */
static bool take_turn(engine_thread *thread, ht_job *job) {
    ht_scheduler *scheduler = thread->scheduler;
    const ht_batch *batch = &thread->batcher->batch;
    ht_job_state state = HT_JOB_HAS_NO_MORE;
    if (!ht_lanes_cancelled(&job->member)) {
        state = add_window(thread, job);
    }
    if (state == HT_JOB_HAS_NO_MORE) {
        release_hold(thread, job);
    } else {
        ht_lanes_put_back(&scheduler->lanes, &job->member);
    }
    return state == HT_JOB_DOES_NOT_FIT || batch->pieces >= scheduler->target_pieces ||
           thread->released_count >= MOST_EMPTY_JOBS || thread->cached_windows >= MOST_CACHED_WINDOWS;
}

static bool add_waiting_windows(engine_thread *thread) {
    double start = now();
    bool full = false;
    while (!full && ht_lanes_waiting(&thread->scheduler->lanes)) {
        full = take_turn(thread, job_of(ht_lanes_take(&thread->scheduler->lanes)));
    }
    thread->metrics.prepare_seconds += now() - start;
    return full;
}

/* Returns when the batch is empty or a slot is free. Until then it takes what comes. */
static void fill_batch(engine_thread *thread) {
    ht_scheduler *scheduler = thread->scheduler;
    ht_batcher_clear(thread->batcher);
    thread->cached_windows = 0;
    scheduler->open_batches++;
    scheduler->unfilled_batches++;
    bool full = false;
    for (;;) {
        if (!full && add_waiting_windows(thread)) {
            full = true;
            scheduler->unfilled_batches--;
            wake_threads(scheduler);
        }
        if (thread->batcher->batch.sentences == 0 || scheduler->free_slots > 0) {
            break;
        }
        pthread_cond_wait(&scheduler->may_continue, &scheduler->lock);
    }
    if (!full) {
        scheduler->unfilled_batches--;
    }
    scheduler->open_batches--;
}

static void take_slot(engine_thread *thread) {
    ht_scheduler *scheduler = thread->scheduler;
    bool alone = scheduler->free_slots == scheduler->slots && scheduler->open_batches == 0 &&
                 !ht_lanes_waiting(&scheduler->lanes);
    thread->batcher->batch.alone = alone;
    if (alone && scheduler->options.shares_cores) {
        scheduler->cores_taken = true;
    }
    while (scheduler->slot_taken[thread->slot]) {
        thread->slot = (thread->slot + 1) % scheduler->slots;
    }
    scheduler->slot_taken[thread->slot] = true;
    scheduler->free_slots--;
    wake_threads(scheduler);
}

static void release_slot(engine_thread *thread) {
    ht_scheduler *scheduler = thread->scheduler;
    if (thread->batcher->batch.alone) {
        scheduler->cores_taken = false;
    }
    scheduler->slot_taken[thread->slot] = false;
    scheduler->free_slots++;
    wake_threads(scheduler);
}

static void add_metrics(ht_engine_metrics *total, const ht_engine_metrics *more) {
    total->sentences += more->sentences;
    total->pieces += more->pieces;
    total->batches += more->batches;
    total->nan_batches += more->nan_batches;
    total->cache_hits += more->cache_hits;
    total->cache_misses += more->cache_misses;
    total->prepare_seconds += more->prepare_seconds;
    total->model_seconds += more->model_seconds;
    total->nest_seconds += more->nest_seconds;
}

static void publish(engine_thread *thread) {
    ht_scheduler *scheduler = thread->scheduler;
    bool was_empty = STAILQ_EMPTY(&scheduler->finished);
    for (ht_job *job = NULL; (job = STAILQ_FIRST(&thread->released)) != NULL;) {
        STAILQ_REMOVE_HEAD(&thread->released, link);
        job->finished = true;
        if (job->awaited) {
            pthread_cond_broadcast(&scheduler->job_finished);
        } else {
            STAILQ_INSERT_TAIL(&scheduler->finished, job, link);
        }
    }
    if (was_empty && !STAILQ_EMPTY(&scheduler->finished)) {
        eventfd_write(scheduler->descriptor, 1);
    }
    scheduler->metrics.records += thread->released_count;
    scheduler->metrics.pending -= thread->released_count;
    add_metrics(&scheduler->metrics, &thread->metrics);
    thread->metrics = (ht_engine_metrics){0};
    thread->released_count = 0;
}

/* ---- A thread's round ---- */

static void run_batch(engine_thread *thread) {
    ht_scheduler *scheduler = thread->scheduler;
    take_slot(thread);
    pthread_mutex_unlock(&scheduler->lock);
    ht_error error;
    double start = now();
    bool ran =
        ht_batch_retry_run(scheduler->retry, thread->slot, thread->batcher, &thread->collector.candidates, &error);
    double end = now();
    pthread_mutex_lock(&scheduler->lock);
    release_slot(thread);
    pthread_mutex_unlock(&scheduler->lock);

    ht_cache_waiters served = ht_collect_batch(&thread->collector, thread->batcher, ran ? NULL : &error);
    thread->metrics.batches++;
    thread->metrics.nan_batches += thread->batcher->met_nan;
    thread->metrics.pieces += (uint64_t)thread->batcher->batch.pieces;
    thread->metrics.model_seconds += end - start;
    thread->metrics.nest_seconds += now() - end;
    pthread_mutex_lock(&scheduler->lock);
    for (int i = 0; i < thread->batcher->batch.sentences; i++) {
        release_hold(thread, thread->batcher->entries[i].owner);
    }
    while (!SLIST_EMPTY(&served)) {
        ht_cache_waiter *waiter = SLIST_FIRST(&served);
        SLIST_REMOVE_HEAD(&served, link);
        release_hold(thread, waiter->entry.owner);
        free(waiter);
    }
}

static void finish_jobs(engine_thread *thread) {
    pthread_mutex_unlock(&thread->scheduler->lock);
    double start = now();
    ht_job *job = NULL;
    STAILQ_FOREACH (job, &thread->released, link) {
        ht_result_finish(job, thread->collector.plan);
    }
    thread->metrics.nest_seconds += now() - start;
    pthread_mutex_lock(&thread->scheduler->lock);
    publish(thread);
}

static void *run_thread(void *argument) {
    engine_thread *thread = argument;
    ht_scheduler *scheduler = thread->scheduler;
    pthread_setname_np(pthread_self(), "ht-engine");
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        if (!should_start_batch(scheduler)) {
            pthread_cond_wait(&scheduler->may_start, &scheduler->lock);
            continue;
        }
        fill_batch(thread);
        if (thread->batcher->batch.sentences > 0) {
            run_batch(thread);
        }
        finish_jobs(thread);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

/* ---- Starting and stopping ---- */

static bool start_thread(engine_thread *thread, int batch_pieces, ht_error *error) {
    const ht_scheduler *scheduler = thread->scheduler;
    STAILQ_INIT(&thread->released);
    thread->collector = (ht_collector){.plan = scheduler->plan, .cache = scheduler->cache, .metrics = &thread->metrics};
    thread->batcher = ht_batcher_new(batch_pieces, ht_tokenizer_vocabulary(scheduler->plan->model->tokenizer));
    if (!thread->batcher) {
        return ht_fail_memory(error);
    }
    if (pthread_create(&thread->id, NULL, run_thread, thread) != 0) {
        return ht_fail(error, HT_ERROR_MEMORY, "the system refused another thread");
    }
    thread->started = true;
    return true;
}

static bool start(ht_scheduler *scheduler, ht_network *network, ht_error *error) {
    const ht_backend_info *info = ht_network_describe(network);
    scheduler->free_slots = scheduler->slots = info->slots;
    scheduler->target_pieces = info->target_pieces;
    scheduler->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (scheduler->descriptor < 0) {
        char reason[128];
        return ht_fail(error, HT_ERROR_MEMORY, "eventfd: %s", strerror_r(errno, reason, sizeof reason));
    }
    if (scheduler->options.cache_bytes > 0) {
        scheduler->cache = ht_cache_new(scheduler->options.cache_bytes);
        if (!scheduler->cache) {
            return ht_fail(error, HT_ERROR_MEMORY, "there is no memory for a cache of %zu bytes",
                           scheduler->options.cache_bytes);
        }
    }
    scheduler->retry = ht_batch_retry_new(scheduler->plan, network);
    scheduler->slot_taken = calloc(scheduler->slots, sizeof *scheduler->slot_taken);
    scheduler->threads = calloc(scheduler->options.threads, sizeof *scheduler->threads);
    if (!scheduler->retry || !scheduler->slot_taken || !scheduler->threads) {
        return ht_fail_memory(error);
    }
    for (int i = 0; i < scheduler->options.threads; i++) {
        scheduler->threads[i] = (engine_thread){.scheduler = scheduler, .slot = i % scheduler->slots};
        if (!start_thread(&scheduler->threads[i], info->batch_pieces, error)) {
            return false;
        }
    }
    return true;
}

ht_scheduler *ht_scheduler_new(const ht_plan *plan, ht_network *network, ht_scheduler_options options,
                               ht_error *error) {
    ht_scheduler *scheduler = calloc(1, sizeof *scheduler);
    if (!scheduler) {
        ht_set_no_memory(error);
        return NULL;
    }
    scheduler->plan = plan;
    scheduler->options = options;
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->may_start, NULL);
    pthread_cond_init(&scheduler->may_continue, NULL);
    pthread_cond_init(&scheduler->job_finished, NULL);
    ht_lanes_init(&scheduler->lanes);
    STAILQ_INIT(&scheduler->finished);
    if (!start(scheduler, network, error)) {
        ht_scheduler_free(scheduler);
        return NULL;
    }
    return scheduler;
}

static void stop_threads(ht_scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    pthread_cond_broadcast(&scheduler->may_start);
    pthread_mutex_unlock(&scheduler->lock);
    for (int i = 0; scheduler->threads && i < scheduler->options.threads; i++) {
        engine_thread *each = &scheduler->threads[i];
        if (each->started) {
            pthread_join(each->id, NULL);
        }
        ht_batcher_free(each->batcher);
        ht_collector_destroy(&each->collector);
    }
}

void ht_scheduler_free(ht_scheduler *scheduler) {
    if (!scheduler) {
        return;
    }
    stop_threads(scheduler);
    for (ht_member *member = NULL; (member = ht_lanes_take(&scheduler->lanes)) != NULL;) {
        ht_lanes_leave(member);
        ht_result_free(&job_of(member)->result);
    }
    for (ht_result *result = NULL; ht_scheduler_poll(scheduler, &result, 1) > 0;) {
        ht_result_free(result);
    }
    if (scheduler->descriptor >= 0) {
        close(scheduler->descriptor);
    }
    pthread_cond_destroy(&scheduler->may_start);
    pthread_cond_destroy(&scheduler->may_continue);
    pthread_cond_destroy(&scheduler->job_finished);
    pthread_mutex_destroy(&scheduler->lock);
    ht_cache_free(scheduler->cache);
    ht_batch_retry_free(scheduler->retry);
    free(scheduler->slot_taken);
    free(scheduler->threads);
    free(scheduler);
}

/* ---- The caller's side ---- */

/* A job with no lane is one that its caller waits for. Only such a job may be touched afterwards. */
static ht_job *enqueue(ht_scheduler *scheduler, const uint64_t *lane, const ht_record *record,
                       const ht_record_options *options, ht_error *error) {
    ht_job *job = ht_job_new(record, options, lane ? *lane : 0, error);
    if (!job) {
        return NULL;
    }
    job->awaited = !lane;
    job->outermost = scheduler->options.outermost;
    pthread_mutex_lock(&scheduler->lock);
    bool joined = ht_lanes_join(&scheduler->lanes, lane, &job->member);
    if (joined) {
        scheduler->metrics.pending++;
    }
    wake_threads(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    if (!joined) {
        ht_result_free(&job->result);
        ht_set_no_memory(error);
        return NULL;
    }
    return job;
}

bool ht_scheduler_submit(ht_scheduler *scheduler, uint64_t lane, const ht_record *record,
                         const ht_record_options *options, ht_error *error) {
    return enqueue(scheduler, &lane, record, options, error) != NULL;
}

ht_result *ht_scheduler_tag(ht_scheduler *scheduler, const ht_record *record, const ht_record_options *options,
                            ht_error *error) {
    ht_job *job = enqueue(scheduler, NULL, record, options, error);
    if (!job) {
        return NULL;
    }
    pthread_mutex_lock(&scheduler->lock);
    while (!job->finished) {
        pthread_cond_wait(&scheduler->job_finished, &scheduler->lock);
    }
    pthread_mutex_unlock(&scheduler->lock);
    if (job->result.error.status != HT_OK) {
        ht_set_error(error, job->result.error.status, "%s", job->result.error.message);
        ht_result_free(&job->result);
        return NULL;
    }
    return &job->result;
}

size_t ht_scheduler_poll(ht_scheduler *scheduler, ht_result **results, size_t capacity) {
    size_t count = 0;
    pthread_mutex_lock(&scheduler->lock);
    for (; count < capacity && !STAILQ_EMPTY(&scheduler->finished); count++) {
        results[count] = &STAILQ_FIRST(&scheduler->finished)->result;
        STAILQ_REMOVE_HEAD(&scheduler->finished, link);
    }
    if (count > 0 && STAILQ_EMPTY(&scheduler->finished)) {
        eventfd_read(scheduler->descriptor, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&scheduler->lock);
    return count;
}

int ht_scheduler_descriptor(const ht_scheduler *scheduler) {
    return scheduler->descriptor;
}

void ht_scheduler_cancel(ht_scheduler *scheduler, uint64_t lane) {
    pthread_mutex_lock(&scheduler->lock);
    ht_lanes_cancel(&scheduler->lanes, lane);
    pthread_mutex_unlock(&scheduler->lock);
}

ht_engine_metrics ht_scheduler_metrics(ht_scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    ht_engine_metrics metrics = scheduler->metrics;
    pthread_mutex_unlock(&scheduler->lock);
    if (scheduler->cache) {
        metrics.cache_bytes = ht_cache_bytes(scheduler->cache);
    }
    return metrics;
}
