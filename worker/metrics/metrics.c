#include <math.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/metrics/state.h"

const double latency_bounds[LATENCY_BOUNDS] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
                                               1,     2.5,    5,     10,   30,    60,   300, 1800, 14400};

metrics *metrics_new(const char *delivery, bool has_registry, int stall_seconds) {
    metrics *all = calloc(1, sizeof *all);
    if (all) {
        all->delivery = delivery;
        all->has_registry = has_registry;
        all->stall_seconds = stall_seconds;
        all->start_time = (double)time(NULL);
        pthread_mutex_init(&all->lock, NULL);
    }
    return all;
}

void metrics_free(metrics *all) {
    if (all) {
        pthread_mutex_destroy(&all->lock);
        free(all->lags);
        free((void *)all->entities);
        free(all);
    }
}

bool metrics_watch_engine(metrics *all, ht_engine *engine, const ht_model *model) {
    all->model = ht_model_describe(model);
    all->entities = calloc(all->model->type_count + 1, sizeof *all->entities);
    all->engine = all->entities ? engine : NULL;
    return all->entities != NULL;
}

static void add(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

void metrics_add(metrics *all, metric which, uint64_t amount) {
    add(&all->values[which], amount);
}

void metrics_set(metrics *all, metric which, uint64_t value) {
    atomic_store_explicit(&all->values[which], value, memory_order_relaxed);
}

uint64_t metrics_get(metrics *all, metric which) {
    return all->values[which];
}

void metrics_count_entities(metrics *all, const ht_result *result) {
    for (size_t i = 0; i < result->entity_count; i++) {
        size_t type = 0;
        while (type < all->model->type_count && strcmp(all->model->types[type], result->entities[i].type) != 0) {
            type++;
        }
        add(&all->entities[type], 1);
    }
}

void metrics_count_dead_letter(metrics *all, reject_code code) {
    add(&all->values[COUNT_DEAD_LETTERS], 1);
    add(&all->dead_letters[code], 1);
}

static void observe(histogram *spread, double seconds) {
    if (seconds < 0) {
        return;
    }
    int bucket = 0;
    while (bucket < LATENCY_BOUNDS && seconds > latency_bounds[bucket]) {
        bucket++;
    }
    add(&spread->counts[bucket], 1);
    double sum = spread->sum;
    while (!atomic_compare_exchange_weak(&spread->sum, &sum, sum + seconds)) {
    }
}

void metrics_observe_latency(metrics *all, double processing_seconds, double end_to_end_seconds) {
    observe(&all->processing, processing_seconds);
    observe(&all->end_to_end, end_to_end_seconds);
}

void metrics_set_lag(metrics *all, partition_lag *lags, size_t count) {
    pthread_mutex_lock(&all->lock);
    free(all->lags);
    all->lags = lags;
    all->lag_count = count;
    pthread_mutex_unlock(&all->lock);
}

double metrics_heartbeat(metrics *all) {
    const ht_engine_stats stats = ht_engine_measure(all->engine), *last = &all->last_stats;
    const double now = clock_seconds();
    pthread_mutex_lock(&all->lock);
    if (stats.batches != last->batches) {
        const double capacity = (double)(stats.batches - last->batches) * ht_engine_describe(all->engine)->batch_pieces;
        all->batch_fill = fmin(1, (double)(stats.pieces - last->pieces) / capacity);
    }
    const bool stalled = stats.pending && stats.batches == last->batches && stats.records == last->records;
    /* A longer gap means that the whole process was frozen, which is not the model's fault. */
    all->stalled_seconds = stalled ? all->stalled_seconds + fmin(now - all->last_heartbeat, 1) : 0;
    all->last_stats = stats;
    all->last_heartbeat = now;
    const double stalls = all->stalled_seconds / all->stall_seconds;
    pthread_mutex_unlock(&all->lock);
    return stalls;
}

void metrics_rest(metrics *all) {
    pthread_mutex_lock(&all->lock);
    all->last_heartbeat = 0;
    pthread_mutex_unlock(&all->lock);
}

const char *metrics_health_problem(metrics *all) {
    const char *health_problem = NULL;
    pthread_mutex_lock(&all->lock);
    if (all->stalled_seconds >= all->stall_seconds) {
        health_problem = "the model has work and finishes no batch";
    } else if (all->last_heartbeat > 0 && clock_seconds() - all->last_heartbeat > all->stall_seconds + 1) {
        health_problem = "the Kafka thread does not run";
    }
    pthread_mutex_unlock(&all->lock);
    return health_problem;
}
