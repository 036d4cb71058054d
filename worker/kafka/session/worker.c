#include "worker/kafka/session/worker.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/kafka/producer/transactional_id.h"
#include "worker/kafka/session/session.h"

enum { RESTART_SECONDS = 1 };

/* Nothing is in flight between two sessions. False: a stop has been asked for. */
static bool prepare_restart(kafka_worker *worker, const failure *why) {
    worker_options *options = &worker->options;
    log_warning(worker->log, "%s. Starting again from the committed offsets", why->message);
    metrics_add(worker->metrics, COUNT_RESTARTS, 1);
    supervisor_expect(options->supervisor, options->drain ? STATUS_FAILED : STATUS_DONE);
    supervisor_set_waker(options->supervisor, NULL);
    if (supervisor_stop_time(options->supervisor) > 0) {
        return false;
    }
    supervisor_limit(options->supervisor, false);
    options->target.retry_seconds = INFINITY;
    sleep(RESTART_SECONDS);
    return true;
}

static size_t clamp(size_t value, size_t least, size_t most) {
    if (value < least) {
        return least;
    }
    return value < most ? value : most;
}

/* The budgets scale with the engine's batch size, so memory does not grow with the backlog. */
static void size_budgets(kafka_worker *worker) {
    enum { BYTES_PER_PIECE = 5, BATCHES_AHEAD = 4, GPU_SLOTS = 2, KIB = 1 << 10, MIB = 1 << 20 };
    const ht_engine_info *info = ht_engine_describe(worker->options.engine);
    const size_t round = (size_t)(info->gpu ? GPU_SLOTS : info->threads) * (size_t)info->batch_pieces * BYTES_PER_PIECE;
    worker->work_budget = clamp(BATCHES_AHEAD * round, 8 * KIB, 8 * MIB);
    worker->memory_budget = clamp(32 * worker->work_budget, 4 * MIB, 32 * MIB);
    worker->prefetch_bytes = clamp(4 * worker->work_budget, 128 * KIB, 4 * MIB);
}

static bool open_worker(kafka_worker *worker, failure *error) {
    worker->sample.state = worker->settings->fail_fast ? FAIL_FAST_SAMPLING : FAIL_FAST_PASSED;
    size_budgets(worker);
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
    while (ending == ENDS_IN_RESTART && prepare_restart(worker, error)) {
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
