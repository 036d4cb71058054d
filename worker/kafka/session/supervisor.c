#include "worker/kafka/session/supervisor.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "worker/base/clock.h"

/* Ending a process takes a moment too. */
static const double EXIT_SECONDS = 0.2;

struct supervisor {
    double stop_seconds;
    logger *log;
    int signals;
    waker change;
    pthread_t thread;
    _Atomic double stop_time, limit_time; /* When each of the two deadlines began to run, or 0. */
    _Atomic exit_status status;
    atomic_bool done;

    pthread_mutex_t lock; /* Keeps the bell from going while it is rung. */
    waker *bell;
};

static void take_signal(supervisor *boss) {
    struct signalfd_siginfo signal;
    if (read(boss->signals, &signal, sizeof signal) != sizeof signal) {
        return;
    }
    /* Whoever presses Ctrl-C twice does not want to wait. SIGTERM is often sent twice by accident. */
    if (boss->stop_time > 0) {
        if (signal.ssi_signo == SIGINT) {
            _exit(STATUS_FAILED);
        }
        return;
    }
    log_info(boss->log, "stopping on %s", signal.ssi_signo == SIGINT ? "SIGINT" : "SIGTERM");
    boss->stop_time = clock_seconds();
    pthread_mutex_lock(&boss->lock);
    if (!boss->bell) {
        _exit(boss->status);
    }
    waker_ring(boss->bell);
    pthread_mutex_unlock(&boss->lock);
}

static double seconds_left(const supervisor *boss) {
    const double stop = boss->stop_time, limit = boss->limit_time;
    const double since = fmin(stop > 0 ? stop : INFINITY, limit > 0 ? limit : INFINITY);
    return since + boss->stop_seconds - EXIT_SECONDS - clock_seconds();
}

static void *supervise(void *argument) {
    supervisor *boss = argument;
    pthread_setname_np(pthread_self(), "supervisor");
    while (!boss->done) {
        const double left = seconds_left(boss);
        if (left <= 0) {
            log_warning(boss->log, "kafka.stop_seconds is up: exiting without waiting for the brokers or the model");
            _exit(boss->status);
        }
        if (waker_wait(&boss->change, boss->signals, isinf(left) ? -1 : left)) {
            take_signal(boss);
        }
    }
    return NULL;
}

static void destroy(supervisor *boss) {
    if (boss->signals >= 0) {
        close(boss->signals);
    }
    waker_close(&boss->change);
    pthread_mutex_destroy(&boss->lock);
    free(boss);
}

supervisor *supervisor_new(double stop_seconds, logger *log, failure *error) {
    supervisor *boss = calloc(1, sizeof *boss);
    if (!boss) {
        fail_memory(error);
        return NULL;
    }
    boss->stop_seconds = stop_seconds;
    boss->log = log;
    pthread_mutex_init(&boss->lock, NULL);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    boss->signals = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK);
    if (waker_open(&boss->change, error) &&
        (boss->signals >= 0 || fail(error, "cannot listen for signals: %s", strerror(errno))) &&
        (!pthread_create(&boss->thread, NULL, supervise, boss) || fail(error, "cannot start a thread"))) {
        return boss;
    }
    destroy(boss);
    return NULL;
}

void supervisor_free(supervisor *boss) {
    if (boss) {
        boss->done = true;
        waker_ring(&boss->change);
        pthread_join(boss->thread, NULL);
        destroy(boss);
    }
}

void supervisor_watch(supervisor *boss, waker *bell) {
    if (boss) {
        pthread_mutex_lock(&boss->lock);
        boss->bell = bell;
        pthread_mutex_unlock(&boss->lock);
    }
}

void supervisor_expect(supervisor *boss, exit_status status) {
    if (boss) {
        boss->status = status;
    }
}

double supervisor_stop_time(supervisor *boss) {
    return boss ? boss->stop_time : 0;
}

void supervisor_limit(supervisor *boss, bool limited) {
    if (boss) {
        boss->limit_time = limited ? clock_seconds() : 0;
        waker_ring(&boss->change);
    }
}
