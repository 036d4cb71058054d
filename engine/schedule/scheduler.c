#include "engine/schedule/scheduler.h"

#include "engine/base/error.h"
#include "engine/schedule/batch_retry.h"
#include "engine/schedule/result.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

/* Records without words never fill a batch, so their number ends it. */
enum { MOST_EMPTY_JOBS = 256 };

typedef STAILQ_HEAD(, ht_job) job_list;

/* What one thread works with. */
typedef struct {
    ht_scheduler *scheduler;
    pthread_t thread;
    bool started;
    int slot; /* The one that it has, or had last. */
    ht_batcher *batcher;
    ht_candidates candidates;
    ht_spans spans;
    job_list released; /* Jobs that nothing holds any more, for it to finish. */
    size_t released_count;
    ht_engine_metrics stats; /* Not yet added to the totals. */
} hand;

struct ht_scheduler {
    const ht_plan *plan;
    ht_runner *runner;
    ht_scheduler_options options;
    int slots, target_pieces, descriptor;
    hand *hands;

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
    ht_engine_metrics stats;
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* ---- With the lock ---- */

/* While the device is busy, one batch at a time gathers what comes, so that it gets few large ones. */
static bool should_start_batch(const ht_scheduler *self) {
    return ht_lanes_waiting(&self->lanes) && !self->cores_taken &&
           (self->open_batches < self->free_slots || self->unfilled_batches == 0);
}

static void wake_threads(ht_scheduler *self) {
    if (should_start_batch(self)) {
        pthread_cond_signal(&self->may_start);
    }
    if (self->open_batches > 0) {
        pthread_cond_broadcast(&self->may_continue);
    }
}

static void release_hold(hand *me, ht_job *job) {
    static const ht_error CANCELLED = {HT_ERROR_CANCELLED, "the record's lane was cancelled"};
    if (--job->holds > 0) {
        return;
    }
    if (ht_lanes_cancelled(&job->member)) {
        ht_job_fail(job, &CANCELLED);
    }
    ht_lanes_leave(&job->member);
    STAILQ_INSERT_TAIL(&me->released, job, link);
    me->released_count++;
}

static ht_job *job_of(ht_member *member) {
    return (ht_job *)((char *)member - offsetof(ht_job, member));
}

/* Gives a job its turn, and returns whether the batch is then full. Tokenizing runs without the lock. */
static bool take_turn(hand *me, ht_job *job) {
    ht_scheduler *self = me->scheduler;
    const ht_batch *batch = &me->batcher->batch;
    ht_job_state state = HT_JOB_HAS_NO_MORE;
    if (!ht_lanes_cancelled(&job->member)) {
        int32_t before = batch->sentences;
        pthread_mutex_unlock(&self->lock);
        state = ht_job_feed(job, self->plan->model, me->batcher);
        pthread_mutex_lock(&self->lock);
        job->holds += (size_t)(batch->sentences - before);
    }
    if (state == HT_JOB_HAS_NO_MORE) {
        release_hold(me, job);
    } else {
        ht_lanes_put_back(&self->lanes, &job->member);
    }
    return state == HT_JOB_DOES_NOT_FIT || batch->pieces >= self->target_pieces ||
           me->released_count >= MOST_EMPTY_JOBS;
}

static bool take_what_waits(hand *me) {
    double start = now();
    bool full = false;
    while (!full && ht_lanes_waiting(&me->scheduler->lanes)) {
        full = take_turn(me, job_of(ht_lanes_take(&me->scheduler->lanes)));
    }
    me->stats.prepare_seconds += now() - start;
    return full;
}

/* Returns when the batch is empty or a slot is free. Until then it takes what comes. */
static void fill_batch(hand *me) {
    ht_scheduler *self = me->scheduler;
    ht_batcher_clear(me->batcher);
    self->open_batches++;
    self->unfilled_batches++;
    for (bool full = false;; pthread_cond_wait(&self->may_continue, &self->lock)) {
        if (!full && take_what_waits(me)) {
            full = true;
            self->unfilled_batches--;
            wake_threads(self);
        }
        if (me->batcher->batch.sentences == 0 || self->free_slots > 0) {
            self->unfilled_batches -= !full;
            self->open_batches--;
            return;
        }
    }
}

static void take_slot(hand *me) {
    ht_scheduler *self = me->scheduler;
    bool alone = self->free_slots == self->slots && self->open_batches == 0 && !ht_lanes_waiting(&self->lanes);
    me->batcher->batch.alone = alone;
    self->cores_taken |= alone && self->options.shares_cores;
    while (self->slot_taken[me->slot]) {
        me->slot = (me->slot + 1) % self->slots;
    }
    self->slot_taken[me->slot] = true;
    self->free_slots--;
    wake_threads(self);
}

static void give_slot_back(hand *me) {
    ht_scheduler *self = me->scheduler;
    self->cores_taken &= !me->batcher->batch.alone;
    self->slot_taken[me->slot] = false;
    self->free_slots++;
    wake_threads(self);
}

static void publish(hand *me) {
    ht_scheduler *self = me->scheduler;
    bool was_empty = STAILQ_EMPTY(&self->finished);
    for (ht_job *job = NULL; (job = STAILQ_FIRST(&me->released)) != NULL;) {
        STAILQ_REMOVE_HEAD(&me->released, link);
        job->finished = true;
        if (job->awaited) {
            pthread_cond_broadcast(&self->job_finished);
        } else {
            STAILQ_INSERT_TAIL(&self->finished, job, link);
        }
    }
    if (was_empty && !STAILQ_EMPTY(&self->finished)) {
        eventfd_write(self->descriptor, 1);
    }
    self->stats.records += me->released_count;
    self->stats.pending -= me->released_count;
    self->stats.sentences += me->stats.sentences;
    self->stats.pieces += me->stats.pieces;
    self->stats.batches += me->stats.batches;
    self->stats.nan_batches += me->stats.nan_batches;
    self->stats.prepare_seconds += me->stats.prepare_seconds;
    self->stats.model_seconds += me->stats.model_seconds;
    self->stats.nest_seconds += me->stats.nest_seconds;
    me->stats = (ht_engine_metrics){0};
    me->released_count = 0;
}

/* ---- A thread's round ---- */

/* Without the lock. `failure` is NULL if the batch ran. */
static void hand_out_spans(hand *me, const ht_error *failure) {
    static const ht_error NOT_FINITE = {HT_ERROR_NUMERIC, "the model gave a NaN or an infinity, in fp32 too"};
    static const ht_error TOO_MANY = {HT_ERROR_TOO_LARGE, "the model found millions of spans in one sentence"};
    const ht_batcher *batcher = me->batcher;
    ht_candidates_sort(&me->candidates);
    size_t next = 0;
    for (int i = 0; i < batcher->batch.sentences; i++) {
        const ht_batch_entry *entry = &batcher->entries[i];
        ht_job *job = entry->owner;
        ht_found found = {&job->document, entry, batcher->sentence_words[i], batcher->word_bytes, NULL, 0};
        for (; next < me->candidates.count && me->candidates.items[next].head < batcher->sentence_words[i + 1];
             next++) {
            found.candidates = found.count++ ? found.candidates : &me->candidates.items[next];
        }
        if (failure || entry->status != HT_OK) {
            ht_job_fail(job, failure ? failure : entry->status == HT_ERROR_NUMERIC ? &NOT_FINITE : &TOO_MANY);
        } else {
            ht_job_collect(job, me->scheduler->plan, &found, &me->spans);
        }
        me->stats.sentences += entry->window.owned_start == 0;
    }
}

static void run_batch(hand *me) {
    ht_scheduler *self = me->scheduler;
    take_slot(me);
    pthread_mutex_unlock(&self->lock);
    ht_error error;
    double start = now();
    bool ran = ht_runner_run(self->runner, me->slot, me->batcher, &me->candidates, &error);
    double end = now();
    pthread_mutex_lock(&self->lock);
    give_slot_back(me);
    pthread_mutex_unlock(&self->lock);

    hand_out_spans(me, ran ? NULL : &error);
    me->stats.batches++;
    me->stats.nan_batches += me->batcher->met_nan;
    me->stats.pieces += (uint64_t)me->batcher->batch.pieces;
    me->stats.model_seconds += end - start;
    me->stats.nest_seconds += now() - end;
    pthread_mutex_lock(&self->lock);
    for (int i = 0; i < me->batcher->batch.sentences; i++) {
        release_hold(me, me->batcher->entries[i].owner);
    }
}

static void finish_jobs(hand *me) {
    pthread_mutex_unlock(&me->scheduler->lock);
    double start = now();
    ht_job *job = NULL;
    STAILQ_FOREACH (job, &me->released, link) {
        ht_result_finish(job);
    }
    me->stats.nest_seconds += now() - start;
    pthread_mutex_lock(&me->scheduler->lock);
    publish(me);
}

static void *serve(void *argument) {
    hand *me = argument;
    ht_scheduler *self = me->scheduler;
    pthread_setname_np(pthread_self(), "ht-engine");
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        if (!should_start_batch(self)) {
            pthread_cond_wait(&self->may_start, &self->lock);
            continue;
        }
        fill_batch(me);
        if (me->batcher->batch.sentences > 0) {
            run_batch(me);
        }
        finish_jobs(me);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* ---- Starting and stopping ---- */

static bool start_hand(hand *me, int batch_pieces, ht_error *error) {
    STAILQ_INIT(&me->released);
    me->batcher = ht_batcher_new(batch_pieces, ht_tokenizer_vocabulary(me->scheduler->plan->model->tokenizer));
    if (!me->batcher) {
        return ht_fail_memory(error);
    }
    me->started = pthread_create(&me->thread, NULL, serve, me) == 0;
    return me->started || ht_fail(error, HT_ERROR_MEMORY, "the system refused another thread");
}

static bool start(ht_scheduler *self, ht_network *network, ht_error *error) {
    const ht_backend_info *info = ht_network_describe(network);
    self->free_slots = self->slots = info->slots;
    self->target_pieces = info->target_pieces;
    self->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (self->descriptor < 0) {
        char reason[128];
        return ht_fail(error, HT_ERROR_MEMORY, "eventfd: %s", strerror_r(errno, reason, sizeof reason));
    }
    self->runner = ht_runner_new(self->plan, network);
    self->slot_taken = calloc(self->slots, sizeof *self->slot_taken);
    self->hands = calloc(self->options.threads, sizeof *self->hands);
    bool started = (self->runner && self->slot_taken && self->hands) || ht_fail_memory(error);
    for (int i = 0; started && i < self->options.threads; i++) {
        self->hands[i] = (hand){.scheduler = self, .slot = i % self->slots};
        started = start_hand(&self->hands[i], info->batch_pieces, error);
    }
    return started;
}

ht_scheduler *ht_scheduler_new(const ht_plan *plan, ht_network *network, ht_scheduler_options options,
                               ht_error *error) {
    ht_scheduler *self = calloc(1, sizeof *self);
    if (!self) {
        ht_set_no_memory(error);
        return NULL;
    }
    self->plan = plan;
    self->options = options;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->may_start, NULL);
    pthread_cond_init(&self->may_continue, NULL);
    pthread_cond_init(&self->job_finished, NULL);
    ht_lanes_init(&self->lanes);
    STAILQ_INIT(&self->finished);
    if (!start(self, network, error)) {
        ht_scheduler_free(self);
        return NULL;
    }
    return self;
}

static void stop_threads(ht_scheduler *self) {
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->may_start);
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; self->hands && i < self->options.threads; i++) {
        hand *each = &self->hands[i];
        if (each->started) {
            pthread_join(each->thread, NULL);
        }
        ht_batcher_free(each->batcher);
        free(each->candidates.items);
        free(each->spans.items);
    }
}

void ht_scheduler_free(ht_scheduler *self) {
    if (!self) {
        return;
    }
    stop_threads(self);
    for (ht_member *member = NULL; (member = ht_lanes_take(&self->lanes)) != NULL;) {
        ht_lanes_leave(member);
        ht_result_free(&job_of(member)->result);
    }
    for (ht_result *result = NULL; ht_scheduler_poll(self, &result, 1) > 0;) {
        ht_result_free(result);
    }
    if (self->descriptor >= 0) {
        close(self->descriptor);
    }
    pthread_cond_destroy(&self->may_start);
    pthread_cond_destroy(&self->may_continue);
    pthread_cond_destroy(&self->job_finished);
    pthread_mutex_destroy(&self->lock);
    ht_runner_free(self->runner);
    free(self->slot_taken);
    free(self->hands);
    free(self);
}

/* ---- The caller's side ---- */

/* A job with no lane is one that its caller waits for. Only such a job may be touched afterwards. */
static ht_job *enqueue(ht_scheduler *self, const uint64_t *lane, const ht_record *record,
                       const ht_record_options *options, ht_error *error) {
    ht_job *job = ht_job_new(record, options, lane ? *lane : 0, error);
    if (!job) {
        return NULL;
    }
    job->awaited = !lane;
    job->outermost = self->options.outermost;
    pthread_mutex_lock(&self->lock);
    bool joined = ht_lanes_join(&self->lanes, lane, &job->member);
    self->stats.pending += joined;
    wake_threads(self);
    pthread_mutex_unlock(&self->lock);
    if (!joined) {
        ht_result_free(&job->result);
        ht_set_no_memory(error);
        return NULL;
    }
    return job;
}

bool ht_scheduler_submit(ht_scheduler *self, uint64_t lane, const ht_record *record, const ht_record_options *options,
                         ht_error *error) {
    return enqueue(self, &lane, record, options, error) != NULL;
}

ht_result *ht_scheduler_tag(ht_scheduler *self, const ht_record *record, const ht_record_options *options,
                            ht_error *error) {
    ht_job *job = enqueue(self, NULL, record, options, error);
    if (!job) {
        return NULL;
    }
    pthread_mutex_lock(&self->lock);
    while (!job->finished) {
        pthread_cond_wait(&self->job_finished, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    if (job->result.error.status != HT_OK) {
        ht_set_error(error, job->result.error.status, "%s", job->result.error.message);
        ht_result_free(&job->result);
        return NULL;
    }
    return &job->result;
}

size_t ht_scheduler_poll(ht_scheduler *self, ht_result **results, size_t capacity) {
    size_t count = 0;
    pthread_mutex_lock(&self->lock);
    for (; count < capacity && !STAILQ_EMPTY(&self->finished); count++) {
        results[count] = &STAILQ_FIRST(&self->finished)->result;
        STAILQ_REMOVE_HEAD(&self->finished, link);
    }
    if (count > 0 && STAILQ_EMPTY(&self->finished)) {
        eventfd_read(self->descriptor, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&self->lock);
    return count;
}

int ht_scheduler_descriptor(const ht_scheduler *self) {
    return self->descriptor;
}

void ht_scheduler_cancel(ht_scheduler *self, uint64_t lane) {
    pthread_mutex_lock(&self->lock);
    ht_lanes_cancel(&self->lanes, lane);
    pthread_mutex_unlock(&self->lock);
}

ht_engine_metrics ht_scheduler_metrics(ht_scheduler *self) {
    pthread_mutex_lock(&self->lock);
    ht_engine_metrics stats = self->stats;
    pthread_mutex_unlock(&self->lock);
    return stats;
}
