#include "worker/kafka/session/worker.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/free_memory.h"
#include "worker/kafka/producer/transactional_id.h"
#include "worker/kafka/session/session.h"

enum { RESTART_SECONDS = 1, INSTANCE_RETRY_SECONDS = 5, LARGE_BLOCK_BYTES = 2 << 20 };

/* About how many threads librdkafka starts for the three clients. */
enum { CLIENT_THREADS = 16 };

/* Nothing is in flight between two sessions. False: a stop has been asked for. */
static bool prepare_restart(kafka_worker *worker) {
    worker_options *options = &worker->options;
    metrics_add(worker->metrics, COUNT_RESTARTS, 1);
    options->target.has_answered = true;
    supervisor_expect(options->supervisor, options->drain ? STATUS_FAILED : STATUS_DONE);
    supervisor_set_waker(options->supervisor, NULL);
    if (supervisor_stop_time(options->supervisor) > 0) {
        return false;
    }
    supervisor_limit(options->supervisor, false);
    sleep(worker->instance_taken_since > 0 ? INSTANCE_RETRY_SECONDS : RESTART_SECONDS);
    return true;
}

static bool open_worker(kafka_worker *worker, failure *error) {
    worker->sample.state = worker->settings->fail_fast ? FAIL_FAST_SAMPLING : FAIL_FAST_PASSED;
    const size_t available = free_memory(CLIENT_THREADS), reserved = worker->options.reserved_memory;
    worker->budgets = budgets_choose(ht_engine_describe(worker->options.engine), worker->settings->max_memory,
                                     available > reserved ? available - reserved : 0, worker->log);
    metrics_set(worker->metrics, GAUGE_MEMORY_BUDGET, worker->budgets.in_flight + worker->budgets.prefetch);
    /* By default glibc raises this after a large block is freed, and then keeps such blocks in each thread's heap. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
    if (!waker_open(&worker->waker, error)) {
        return false;
    }
    worker->tracker = offset_tracker_new();
    if (!worker->tracker) {
        return fail_memory(error);
    }
    if (worker->settings->delivery == EXACTLY_ONCE) {
        worker->transactional_id = transactional_id_new(worker->settings, false);
        if (!worker->transactional_id) {
            return fail_memory(error);
        }
    }
    return true;
}

static void close_worker(kafka_worker *worker) {
    task_list unfinished = TAILQ_HEAD_INITIALIZER(unfinished);
    codec_pool_free(worker->pool, &unfinished);
    input_messages_free(&unfinished);
    supervisor_set_waker(worker->options.supervisor, NULL);
    free(worker->transactional_id);
    offset_tracker_free(worker->tracker);
    waker_close(&worker->waker);
}

static bool run_sessions(kafka_worker *worker, failure *error) {
    session_ending ending = session_run(worker, error);
    while (ending == ENDS_IN_RESTART && prepare_restart(worker)) {
        ending = session_run(worker, error);
    }
    error->message[0] = '\0';
    return ending == ENDS_WELL;
}

bool worker_check_settings(const kafka_settings *settings, const record_settings *records, schema_registry *registry,
                           failure *error) {
    if (!codec_check_settings(records, registry, error)) {
        return false;
    }
    return kafka_refuse_loops(settings, error);
}

bool worker_run(const worker_options *options, failure *error) {
    kafka_worker worker = {.options = *options,
                           .settings = options->target.settings,
                           .log = options->target.log,
                           .metrics = options->metrics};
    bool ok = open_worker(&worker, error);
    if (ok) {
        ok = run_sessions(&worker, error);
    }
    close_worker(&worker);
    return ok;
}
