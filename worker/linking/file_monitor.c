#include "worker/linking/file_monitor.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { POLL_NANOSECONDS = 500000000, NANOSECONDS = 1000000000 };

/* All zeros for what is not there, or is no regular file: a pipe cannot be read twice. */
typedef struct {
    uint64_t device, inode, bytes, seconds, nanoseconds;
} file_state;

struct file_monitor {
    const string_list *paths;
    void (*on_change)(void *context);
    void *context;
    sem_t stop;
    pthread_t thread;
    bool started;
    file_state states[];
};

/* Returns whether any differs from the last look. */
static bool look(file_monitor *self) {
    bool changed = false;
    for (size_t i = 0; i < self->paths->count; i++) {
        struct stat status;
        file_state state = {0};
        if (stat(self->paths->items[i], &status) == 0 && S_ISREG(status.st_mode)) {
            state = (file_state){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
        }
        changed |= memcmp(&state, &self->states[i], sizeof state) != 0;
        self->states[i] = state;
    }
    return changed;
}

static bool wait_for_stop(file_monitor *self) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += POLL_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    return sem_timedwait(&self->stop, &until) == 0;
}

static void *run(void *context) {
    file_monitor *self = context;
    /* A file that is still being written is left until two looks agree. */
    bool pending = false;
    while (!wait_for_stop(self)) {
        const bool changed = look(self);
        if (pending && !changed) {
            self->on_change(self->context);
        }
        pending = changed;
    }
    return NULL;
}

file_monitor *file_monitor_new(const string_list *paths, void (*on_change)(void *context), void *context) {
    file_monitor *self = calloc(1, sizeof *self + paths->count * sizeof *self->states);
    if (self) {
        self->paths = paths;
        self->on_change = on_change;
        self->context = context;
        sem_init(&self->stop, 0, 0);
        look(self);
    }
    return self;
}

bool file_monitor_start(file_monitor *monitor, failure *error) {
    /* Signals are for the threads that wait for them. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int status = pthread_create(&monitor->thread, NULL, run, monitor);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status != 0) {
        return fail(error, "cannot start a thread: %s", strerror(status));
    }
    monitor->started = true;
    return true;
}

void file_monitor_free(file_monitor *monitor) {
    if (!monitor) {
        return;
    }
    if (monitor->started) {
        sem_post(&monitor->stop);
        pthread_join(monitor->thread, NULL);
    }
    sem_destroy(&monitor->stop);
    free(monitor);
}
