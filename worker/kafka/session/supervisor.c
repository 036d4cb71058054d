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

struct stop_supervisor {
    double stop_seconds;
    logger *log;
    int signals;
    thread_waker change;
    pthread_t thread;
    _Atomic double stop_time, limit_time; /* When each of the two deadlines began to run, or 0. */
    _Atomic exit_status status;
    atomic_bool ending, done; /* For the hangup thread, and then for this one. */

    pthread_mutex_t lock; /* Keeps the waker from going while it is woken. */
    thread_waker *waker;

    pthread_t hangup_thread;
    pthread_mutex_t hangup_lock; /* Held while the callback runs. */
    void (*on_hangup)(void *context);
    void *hangup_context;
};

static void take_signal(stop_supervisor *supervisor) {
    struct signalfd_siginfo signal;
    if (read(supervisor->signals, &signal, sizeof signal) != sizeof signal) {
        return;
    }
    /* Whoever presses Ctrl-C twice does not want to wait. SIGTERM is often sent twice by accident. */
    if (supervisor->stop_time > 0) {
        if (signal.ssi_signo == SIGINT) {
            _exit(STATUS_FAILED);
        }
        return;
    }
    logger_stop_waiting(supervisor->log);
    log_info(supervisor->log, "stopping on %s", signal.ssi_signo == SIGINT ? "SIGINT" : "SIGTERM");
    supervisor->stop_time = clock_seconds();
    pthread_mutex_lock(&supervisor->lock);
    if (!supervisor->waker) {
        _exit(supervisor->status);
    }
    waker_wake(supervisor->waker);
    pthread_mutex_unlock(&supervisor->lock);
}

static double seconds_left(const stop_supervisor *supervisor) {
    const double stop = supervisor->stop_time, limit = supervisor->limit_time;
    const double since = fmin(stop > 0 ? stop : INFINITY, limit > 0 ? limit : INFINITY);
    return since + supervisor->stop_seconds - EXIT_SECONDS - clock_seconds();
}

static void *supervise(void *argument) {
    stop_supervisor *supervisor = argument;
    pthread_setname_np(pthread_self(), "supervisor");
    while (!supervisor->done) {
        const double left = seconds_left(supervisor);
        if (left <= 0) {
            logger_stop_waiting(supervisor->log);
            log_warning(supervisor->log,
                        "kafka.stop_seconds is up: exiting without waiting for the brokers or the model. Records that "
                        "are not committed will be read again");
            _exit(supervisor->status);
        }
        if (waker_wait(&supervisor->change, supervisor->signals, isinf(left) ? -1 : left)) {
            take_signal(supervisor);
        }
    }
    return NULL;
}

/* It has its own thread because both the log and the callback may block, which must not delay a stop. */
static void *serve_hangups(void *argument) {
    stop_supervisor *supervisor = argument;
    pthread_setname_np(pthread_self(), "hangup");
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    for (int number; sigwait(&hangup, &number) == 0 && !supervisor->ending;) {
        pthread_mutex_lock(&supervisor->hangup_lock);
        log_info(supervisor->log, "got SIGHUP, and going on. A change of the settings needs a restart");
        if (supervisor->on_hangup) {
            supervisor->on_hangup(supervisor->hangup_context);
        }
        pthread_mutex_unlock(&supervisor->hangup_lock);
    }
    return NULL;
}

static void join_hangup_thread(stop_supervisor *supervisor) {
    supervisor->ending = true;
    pthread_kill(supervisor->hangup_thread, SIGHUP);
    pthread_join(supervisor->hangup_thread, NULL);
}

static void destroy(stop_supervisor *supervisor) {
    if (supervisor->signals >= 0) {
        close(supervisor->signals);
    }
    waker_close(&supervisor->change);
    pthread_mutex_destroy(&supervisor->lock);
    pthread_mutex_destroy(&supervisor->hangup_lock);
    free(supervisor);
}

stop_supervisor *supervisor_new(double stop_seconds, logger *log, failure *error) {
    stop_supervisor *supervisor = calloc(1, sizeof *supervisor);
    if (!supervisor) {
        fail_memory(error);
        return NULL;
    }
    supervisor->stop_seconds = stop_seconds;
    supervisor->log = log;
    pthread_mutex_init(&supervisor->lock, NULL);
    pthread_mutex_init(&supervisor->hangup_lock, NULL);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigset_t blocked = stops;
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    supervisor->signals = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK);
    if (!waker_open(&supervisor->change, error)) {
        goto failed;
    }
    if (supervisor->signals < 0) {
        fail(error, "cannot listen for signals: %s", strerror(errno));
        goto failed;
    }
    if (pthread_create(&supervisor->hangup_thread, NULL, serve_hangups, supervisor) != 0) {
        fail(error, "cannot start a thread");
        goto failed;
    }
    if (pthread_create(&supervisor->thread, NULL, supervise, supervisor) != 0) {
        join_hangup_thread(supervisor);
        fail(error, "cannot start a thread");
        goto failed;
    }
    return supervisor;

failed:
    destroy(supervisor);
    return NULL;
}

void supervisor_free(stop_supervisor *supervisor) {
    if (supervisor) {
        join_hangup_thread(supervisor);
        supervisor->done = true;
        waker_wake(&supervisor->change);
        pthread_join(supervisor->thread, NULL);
        destroy(supervisor);
    }
}

void supervisor_set_waker(stop_supervisor *supervisor, thread_waker *waker) {
    if (supervisor) {
        pthread_mutex_lock(&supervisor->lock);
        supervisor->waker = waker;
        pthread_mutex_unlock(&supervisor->lock);
    }
}

void supervisor_on_hangup(stop_supervisor *supervisor, void (*callback)(void *context), void *context) {
    if (supervisor) {
        pthread_mutex_lock(&supervisor->hangup_lock);
        supervisor->on_hangup = callback;
        supervisor->hangup_context = context;
        pthread_mutex_unlock(&supervisor->hangup_lock);
    }
}

void supervisor_expect(stop_supervisor *supervisor, exit_status status) {
    if (supervisor) {
        supervisor->status = status;
    }
}

double supervisor_stop_time(stop_supervisor *supervisor) {
    return supervisor ? supervisor->stop_time : 0;
}

void supervisor_limit(stop_supervisor *supervisor, bool limited) {
    if (supervisor) {
        supervisor->limit_time = limited ? clock_seconds() : 0;
        waker_wake(&supervisor->change);
    }
}
