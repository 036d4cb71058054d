#include "kernels/cpu/thread_pool.h"

#include "kernels/cpu/arena.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One sentence has too little work for more threads than this. */
enum { MOST_THREADS = 12, CACHE_LINE = 64 };
/* Spins before yielding the core. A helper yields soon, while it runs no iteration. The leader spins for longer than
 * any iteration that is really running, since on a busy machine a yield would cost the batch a whole time slice. */
enum { HELPER_SPINS = 512, LEADER_SPINS = 16384 };

typedef struct {
    alignas(CACHE_LINE) atomic_int next; /* Its share of the open loop: from `next` up to `end`. */
    int end;
    cpu_thread_pool *pool;
    pthread_t id;
} pool_thread;

/* What the leader writes, what helpers write and what other slots write lie on different cache lines. */
struct cpu_thread_pool { // NOLINT(clang-analyzer-optin.performance.Padding)
    pool_thread threads[MOST_THREADS];
    int thread_count, cores;

    alignas(CACHE_LINE) atomic_uint loop; /* Odd while a loop is open. */
    cpu_loop_body body;
    const void *context;
    alignas(CACHE_LINE) atomic_int busy_helpers; /* Helpers that may be reading the loop. */

    alignas(CACHE_LINE) atomic_int batches; /* Running now, on any slot. */
    atomic_bool has_leader;
    pthread_mutex_t lock;
    pthread_cond_t batch_began;
    unsigned batches_led; /* Guarded by the lock, as is `closing`. */
    bool closing;
};

static void spin(unsigned *spins, unsigned most_spins) {
    if (++*spins > most_spins) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void work(cpu_thread_pool *pool, int self) {
    for (int turn = 0; turn < pool->thread_count; turn++) {
        pool_thread *owner = &pool->threads[(self + turn) % pool->thread_count];
        while (atomic_load_explicit(&owner->next, memory_order_relaxed) < owner->end) {
            int index = atomic_fetch_add_explicit(&owner->next, 1, memory_order_relaxed);
            if (index < owner->end) {
                pool->body(pool->context, index, self);
            }
        }
    }
}

static void help(cpu_thread_pool *pool, int self) {
    unsigned done = 0;
    unsigned spins = 0;
    while (atomic_load(&pool->has_leader) && self + atomic_load(&pool->batches) <= pool->cores) {
        unsigned loop = atomic_load(&pool->loop);
        if (loop % 2 == 0 || loop == done) {
            spin(&spins, HELPER_SPINS);
            continue;
        }
        /* The leader closes a loop before it looks at `busy_helpers`, so one of the two sees the other. */
        atomic_fetch_add(&pool->busy_helpers, 1);
        if (atomic_load(&pool->loop) == loop) {
            work(pool, self);
        }
        atomic_fetch_sub(&pool->busy_helpers, 1);
        done = loop;
        spins = 0;
    }
}

static bool wait_for_batch(cpu_thread_pool *pool, unsigned *seen) {
    pthread_mutex_lock(&pool->lock);
    while (pool->batches_led == *seen && !pool->closing) {
        pthread_cond_wait(&pool->batch_began, &pool->lock);
    }
    *seen = pool->batches_led;
    bool closing = pool->closing;
    pthread_mutex_unlock(&pool->lock);
    return !closing;
}

static void *run_helper(void *argument) {
    pool_thread *self = argument;
    unsigned seen = 0;
    while (wait_for_batch(self->pool, &seen)) {
        help(self->pool, (int)(self - self->pool->threads));
    }
    return NULL;
}

/* Helpers block every signal. Returns an errno, or 0. */
static int start_helpers(cpu_thread_pool *pool) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = 0;
    while (!error && pool->thread_count < pool->cores && pool->thread_count < MOST_THREADS) {
        pool_thread *helper = &pool->threads[pool->thread_count];
        helper->pool = pool;
        error = pthread_create(&helper->id, NULL, run_helper, helper);
        pool->thread_count += !error;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

cpu_thread_pool *cpu_thread_pool_new(int cores, ht_fault *fault) {
    cpu_thread_pool *pool = aligned_alloc(CACHE_LINE, sizeof *pool);
    if (!pool) {
        return cpu_out_of_memory(fault, sizeof *pool);
    }
    *pool = (cpu_thread_pool){.thread_count = 1, .cores = cores};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->batch_began, NULL);
    int error = start_helpers(pool);
    if (error) {
        fault->out_of_memory = false;
        snprintf(fault->message, sizeof fault->message, "cannot start a thread (%s): ask for fewer threads",
                 strerror(error));
        cpu_thread_pool_free(pool);
        return NULL;
    }
    return pool;
}

void cpu_thread_pool_free(cpu_thread_pool *pool) {
    if (!pool) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->batch_began);
    for (int i = 1; i < pool->thread_count; i++) {
        pthread_join(pool->threads[i].id, NULL);
    }
    pthread_cond_destroy(&pool->batch_began);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int cpu_thread_pool_size(const cpu_thread_pool *pool) {
    return pool->thread_count;
}

bool cpu_thread_pool_begin(cpu_thread_pool *pool, bool wants_help) {
    atomic_fetch_add(&pool->batches, 1);
    if (!wants_help || pool->thread_count == 1 || atomic_exchange(&pool->has_leader, true)) {
        return false;
    }
    pthread_mutex_lock(&pool->lock);
    pool->batches_led++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->batch_began);
    return true;
}

void cpu_thread_pool_end(cpu_thread_pool *pool, bool leading) {
    if (leading) {
        atomic_store(&pool->has_leader, false);
    }
    atomic_fetch_sub(&pool->batches, 1);
}

void cpu_thread_pool_run(cpu_thread_pool *pool, int count, cpu_loop_body body, const void *context) {
    pool->body = body;
    pool->context = context;
    for (int i = 0; i < pool->thread_count; i++) {
        atomic_store_explicit(&pool->threads[i].next, count * i / pool->thread_count, memory_order_relaxed);
        pool->threads[i].end = count * (i + 1) / pool->thread_count;
    }
    atomic_fetch_add(&pool->loop, 1);
    work(pool, 0);
    atomic_fetch_add(&pool->loop, 1);
    for (unsigned spins = 0; atomic_load(&pool->busy_helpers) > 0;) {
        spin(&spins, LEADER_SPINS);
    }
}
