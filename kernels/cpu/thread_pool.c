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

/* One sentence has too little work for more members than this. */
enum { MOST_MEMBERS = 12, LINE = 64 };
/* Spins before yielding the core. A helper yields soon, while it holds no task. The leader outwaits any task that is
 * really running, since on a busy machine a yield would cost the batch a whole time slice. */
enum { HELPER_PATIENCE = 512, LEADER_PATIENCE = 16384 };

typedef struct {
    alignas(LINE) atomic_int next; /* Its share of the open loop: from `next` up to `end`. */
    int end;
    cpu_team *team;
    pthread_t thread;
} member;

/* What the leader writes, what helpers write and what other slots write lie on different cache lines. */
struct cpu_team { // NOLINT(clang-analyzer-optin.performance.Padding)
    member members[MOST_MEMBERS];
    int member_count, cores;

    alignas(LINE) atomic_uint loop; /* Odd while a loop is open. */
    cpu_task task;
    const void *context;
    alignas(LINE) atomic_int inside; /* Helpers that may be reading the loop. */

    alignas(LINE) atomic_int batches; /* Running now, on any slot. */
    atomic_bool led;
    pthread_mutex_t lock;
    pthread_cond_t called;
    unsigned calls; /* Guarded by the lock, as is `closing`. */
    bool closing;
};

static void spin(unsigned *spins, unsigned patience) {
    if (++*spins > patience) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void work(cpu_team *team, int self) {
    for (int turn = 0; turn < team->member_count; turn++) {
        member *owner = &team->members[(self + turn) % team->member_count];
        while (atomic_load_explicit(&owner->next, memory_order_relaxed) < owner->end) {
            int index = atomic_fetch_add_explicit(&owner->next, 1, memory_order_relaxed);
            if (index < owner->end) {
                team->task(team->context, index, self);
            }
        }
    }
}

static void help(cpu_team *team, int self) {
    unsigned done = 0;
    unsigned spins = 0;
    while (atomic_load(&team->led) && self + atomic_load(&team->batches) <= team->cores) {
        unsigned loop = atomic_load(&team->loop);
        if (loop % 2 == 0 || loop == done) {
            spin(&spins, HELPER_PATIENCE);
            continue;
        }
        /* The leader closes a loop before it looks at `inside`, so one of the two sees the other. */
        atomic_fetch_add(&team->inside, 1);
        if (atomic_load(&team->loop) == loop) {
            work(team, self);
        }
        atomic_fetch_sub(&team->inside, 1);
        done = loop;
        spins = 0;
    }
}

static bool await_call(cpu_team *team, unsigned *answered) {
    pthread_mutex_lock(&team->lock);
    while (team->calls == *answered && !team->closing) {
        pthread_cond_wait(&team->called, &team->lock);
    }
    *answered = team->calls;
    bool closing = team->closing;
    pthread_mutex_unlock(&team->lock);
    return !closing;
}

static void *run_helper(void *argument) {
    member *self = argument;
    unsigned answered = 0;
    while (await_call(self->team, &answered)) {
        help(self->team, (int)(self - self->team->members));
    }
    return NULL;
}

/* Helpers block every signal. Returns an errno, or 0. */
static int start_helpers(cpu_team *team) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = 0;
    while (!error && team->member_count < team->cores && team->member_count < MOST_MEMBERS) {
        member *helper = &team->members[team->member_count];
        helper->team = team;
        error = pthread_create(&helper->thread, NULL, run_helper, helper);
        team->member_count += !error;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

cpu_team *cpu_team_new(int cores, ht_fault *fault) {
    cpu_team *team = aligned_alloc(LINE, sizeof *team);
    if (!team) {
        return cpu_out_of_memory(fault, sizeof *team);
    }
    *team = (cpu_team){.member_count = 1, .cores = cores};
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->called, NULL);
    int error = start_helpers(team);
    if (error) {
        fault->out_of_memory = false;
        snprintf(fault->message, sizeof fault->message, "cannot start a thread (%s): ask for fewer threads",
                 strerror(error));
        cpu_team_free(team);
        return NULL;
    }
    return team;
}

void cpu_team_free(cpu_team *team) {
    if (!team) {
        return;
    }
    pthread_mutex_lock(&team->lock);
    team->closing = true;
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->called);
    for (int i = 1; i < team->member_count; i++) {
        pthread_join(team->members[i].thread, NULL);
    }
    pthread_cond_destroy(&team->called);
    pthread_mutex_destroy(&team->lock);
    free(team);
}

int cpu_team_members(const cpu_team *team) {
    return team->member_count;
}

bool cpu_team_begin(cpu_team *team, bool wants_help) {
    atomic_fetch_add(&team->batches, 1);
    if (!wants_help || team->member_count == 1 || atomic_exchange(&team->led, true)) {
        return false;
    }
    pthread_mutex_lock(&team->lock);
    team->calls++;
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->called);
    return true;
}

void cpu_team_end(cpu_team *team, bool leading) {
    if (leading) {
        atomic_store(&team->led, false);
    }
    atomic_fetch_sub(&team->batches, 1);
}

void cpu_team_share(cpu_team *team, int count, cpu_task task, const void *context) {
    team->task = task;
    team->context = context;
    for (int i = 0; i < team->member_count; i++) {
        atomic_store_explicit(&team->members[i].next, count * i / team->member_count, memory_order_relaxed);
        team->members[i].end = count * (i + 1) / team->member_count;
    }
    atomic_fetch_add(&team->loop, 1);
    work(team, 0);
    atomic_fetch_add(&team->loop, 1);
    for (unsigned spins = 0; atomic_load(&team->inside) > 0;) {
        spin(&spins, LEADER_PATIENCE);
    }
}
