#include "worker/tagging/codec_pool.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "worker/base/clock.h"

enum {
    MAX_THREADS = 8,
    /* A thread takes this much at a time, so that it leaves work for the others and soon looks for results again. */
    CHUNK_TASKS = 128,
    CHUNK_BYTES = 256 << 10,
};

typedef struct {
    codec_pool *pool;
    record_codec *codec;
    pthread_t id;
    bool started;
} codec_thread;

struct codec_pool {
    ht_engine *engine;
    logger *log;
    metrics *metrics;
    path_monitor *paths;
    thread_waker *on_done;
    codec_thread threads[MAX_THREADS];
    _Atomic size_t in_engine;

    pthread_mutex_t lock; /* Guards the rest. */
    task_list waiting, done;
    bool stopping;
    int descriptor; /* Readable while tasks are waiting, and once the pool is stopping. */
};

static void hand_back(codec_pool *pool, task_list *tasks, metric stage, double started) {
    if (pool->metrics) {
        metrics_add(pool->metrics, stage, (uint64_t)((clock_seconds() - started) * 1e9));
    }
    if (!TAILQ_EMPTY(tasks)) {
        pthread_mutex_lock(&pool->lock);
        TAILQ_CONCAT(&pool->done, tasks, link);
        pthread_mutex_unlock(&pool->lock);
        waker_wake(pool->on_done);
    }
}

/* False once the pool is stopping. */
static bool take_chunk(codec_pool *pool, task_list *chunk) {
    pthread_mutex_lock(&pool->lock);
    const bool stopping = pool->stopping;
    size_t count = 0, bytes = 0;
    while (!stopping && count < CHUNK_TASKS && bytes < CHUNK_BYTES && !TAILQ_EMPTY(&pool->waiting)) {
        tagging_task *task = task_list_pop(&pool->waiting);
        TAILQ_INSERT_TAIL(chunk, task, link);
        bytes += task->message.value.length;
        count++;
    }
    if (count && TAILQ_EMPTY(&pool->waiting)) {
        eventfd_read(pool->descriptor, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&pool->lock);
    return !stopping;
}

static void start_tasks(codec_thread *thread, task_list *chunk) {
    codec_pool *pool = thread->pool;
    task_list done = TAILQ_HEAD_INITIALIZER(done);
    const double started = clock_seconds();
    for (tagging_task *task; (task = task_list_pop(chunk));) {
        /* Counted first, because another thread may finish the task before codec_start returns. */
        pool->in_engine++;
        if (!codec_start(thread->codec, task)) {
            pool->in_engine--;
            TAILQ_INSERT_TAIL(&done, task, link);
        }
    }
    hand_back(pool, &done, COUNT_DECODE_NANOSECONDS, started);
}

/* The results are right all the same, so without this a faulty GPU would only look slow. */
static void warn_of_nans(codec_pool *pool) {
    ht_engine_metrics totals = {.size = sizeof totals};
    ht_engine_read_metrics(pool->engine, &totals);
    if (totals.nan_batches > 0) {
        log_once(pool->log, LOG_LEVEL_WARNING, "nan",
                 "%s gave a NaN or an infinity, so the batch was run again in parts, if need be on the CPU. That is "
                 "slow: if it happens often, set model.precision to fp32, or check the device",
                 ht_engine_describe(pool->engine)->device);
    }
}

static void finish_tasks(codec_thread *thread) {
    codec_pool *pool = thread->pool;
    task_list done = TAILQ_HEAD_INITIALIZER(done);
    ht_result *results[CHUNK_TASKS];
    const double started = clock_seconds();
    const size_t count = ht_engine_poll(pool->engine, results, CHUNK_TASKS);
    pool->in_engine -= count;
    warn_of_nans(pool);
    for (size_t i = 0; i < count; i++) {
        tagging_task *task = codec_finish(thread->codec, results[i]);
        TAILQ_INSERT_TAIL(&done, task, link);
    }
    hand_back(pool, &done, COUNT_ENCODE_NANOSECONDS, started);
}

static void *run_thread(void *argument) {
    enum { TASKS, RESULTS, WATCHED };
    codec_thread *thread = argument;
    codec_pool *pool = thread->pool;
    struct pollfd watched[WATCHED] = {[TASKS] = {.fd = pool->descriptor, .events = POLLIN},
                                      [RESULTS] = {.fd = ht_engine_descriptor(pool->engine), .events = POLLIN}};
    pthread_setname_np(pthread_self(), "codec");
    for (;;) {
        if (poll(watched, WATCHED, -1) <= 0) {
            continue;
        }
        if (watched[TASKS].revents) {
            task_list chunk = TAILQ_HEAD_INITIALIZER(chunk);
            if (!take_chunk(pool, &chunk)) {
                return NULL;
            }
            start_tasks(thread, &chunk);
        }
        if (watched[RESULTS].revents) {
            finish_tasks(thread);
        }
    }
}

/* Reading and writing take microseconds a sentence: one thread keeps up with many cores, but not with a GPU. */
static int thread_count(const ht_engine_info *engine) {
    const int wanted = 1 + engine->threads / (engine->gpu ? 2 : 8);
    return wanted < MAX_THREADS ? wanted : MAX_THREADS;
}

static bool start_threads(codec_pool *pool, const codec_options *options, failure *error) {
    if (pool->descriptor < 0) {
        return fail(error, "cannot open a descriptor");
    }
    for (int i = 0; i < thread_count(ht_engine_describe(pool->engine)); i++) {
        codec_thread *thread = &pool->threads[i];
        thread->pool = pool;
        thread->codec = codec_new(options, error);
        if (!thread->codec) {
            return false;
        }
        if (pthread_create(&thread->id, NULL, run_thread, thread) != 0) {
            return fail(error, "cannot start a thread");
        }
        thread->started = true;
    }
    return true;
}

codec_pool *codec_pool_new(const codec_options *options, thread_waker *on_done, failure *error) {
    codec_pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        fail_memory(error);
        return NULL;
    }
    pool->engine = options->engine;
    pool->log = options->log;
    pool->metrics = options->metrics;
    pool->on_done = on_done;
    TAILQ_INIT(&pool->waiting);
    TAILQ_INIT(&pool->done);
    pthread_mutex_init(&pool->lock, NULL);
    pool->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pool->paths = path_monitor_new(options->settings, options->log, error);
    codec_options shared = *options;
    shared.paths = pool->paths;
    if (!pool->paths || !start_threads(pool, &shared, error)) {
        task_list none = TAILQ_HEAD_INITIALIZER(none);
        codec_pool_free(pool, &none);
        return NULL;
    }
    return pool;
}

static void reclaim_from_engine(codec_pool *pool, task_list *unfinished) {
    struct pollfd watched = {.fd = ht_engine_descriptor(pool->engine), .events = POLLIN};
    while (pool->in_engine) {
        ht_result *result;
        if (ht_engine_poll(pool->engine, &result, 1)) {
            tagging_task *task = result->context;
            TAILQ_INSERT_TAIL(unfinished, task, link);
            ht_result_free(result);
            pool->in_engine--;
        } else {
            poll(&watched, 1, -1);
        }
    }
}

void codec_pool_free(codec_pool *pool, task_list *unfinished) {
    if (!pool) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    eventfd_write(pool->descriptor, 1);
    pthread_mutex_unlock(&pool->lock);
    for (codec_thread *thread = pool->threads; thread < pool->threads + MAX_THREADS; thread++) {
        if (thread->started) {
            pthread_join(thread->id, NULL);
        }
        codec_free(thread->codec);
    }
    path_monitor_finish(pool->paths);
    reclaim_from_engine(pool, unfinished);
    TAILQ_CONCAT(unfinished, &pool->waiting, link);
    TAILQ_CONCAT(unfinished, &pool->done, link);
    if (pool->descriptor >= 0) {
        close(pool->descriptor);
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void codec_pool_submit(codec_pool *pool, task_list *tasks) {
    if (TAILQ_EMPTY(tasks)) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    if (TAILQ_EMPTY(&pool->waiting)) {
        eventfd_write(pool->descriptor, 1);
    }
    TAILQ_CONCAT(&pool->waiting, tasks, link);
    pthread_mutex_unlock(&pool->lock);
}

void codec_pool_poll(codec_pool *pool, task_list *done) {
    pthread_mutex_lock(&pool->lock);
    TAILQ_CONCAT(done, &pool->done, link);
    pthread_mutex_unlock(&pool->lock);
}
