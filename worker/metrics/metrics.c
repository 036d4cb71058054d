#include "worker/metrics/metrics.h"

#include <math.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/metrics/state.h"

const double latency_bounds[LATENCY_BOUNDS] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
                                               1,     2.5,    5,     10,   30,    60,   300, 1800, 14400};

metrics *metrics_new(const char *delivery, bool has_registry) {
    metrics *self = calloc(1, sizeof *self);
    if (self) {
        self->delivery = delivery;
        self->has_registry = has_registry;
        self->start_time = (double)time(NULL);
        pthread_mutex_init(&self->lock, NULL);
    }
    return self;
}

void metrics_free(metrics *self) {
    if (self) {
        pthread_mutex_destroy(&self->lock);
        free(self->lags);
        free(self->paths.items);
        free((void *)self->entities);
        free((void *)self->linked_entities);
        free(self);
    }
}

bool metrics_watch_engine(metrics *self, ht_engine *engine, const ht_model *model) {
    self->model = ht_model_describe(model);
    self->entities = calloc(self->model->type_count + 1, sizeof *self->entities);
    self->linked_entities = calloc(self->model->type_count + 1, sizeof *self->linked_entities);
    if (!self->entities || !self->linked_entities) {
        return false;
    }
    self->engine = engine;
    return true;
}

void metrics_set_watchdog(metrics *self, stall_watchdog *watchdog) {
    self->watchdog = watchdog;
}

static void add(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

void metrics_add(metrics *self, metric which, uint64_t amount) {
    add(&self->values[which], amount);
}

void metrics_set(metrics *self, metric which, uint64_t value) {
    atomic_store_explicit(&self->values[which], value, memory_order_relaxed);
}

uint64_t metrics_get(metrics *self, metric which) {
    return self->values[which];
}

void metrics_count_entities(metrics *self, const ht_result *result) {
    for (size_t i = 0; i < result->entity_count; i++) {
        size_t type = 0;
        while (type < self->model->type_count && strcmp(self->model->types[type], result->entities[i].type) != 0) {
            type++;
        }
        add(&self->entities[type], 1);
        const ht_concept *concept = ht_result_concept(result, ht_result_entity_concept(result, i));
        if (concept && concept->id_count > 0) {
            add(&self->linked_entities[type], 1);
        }
    }
}

void metrics_count_dead_letter(metrics *self, reject_code code) {
    add(&self->values[COUNT_DEAD_LETTERS], 1);
    add(&self->dead_letters[code], 1);
}

static void observe(histogram *latencies, double seconds) {
    if (seconds < 0) {
        return;
    }
    int bucket = 0;
    while (bucket < LATENCY_BOUNDS && seconds > latency_bounds[bucket]) {
        bucket++;
    }
    add(&latencies->counts[bucket], 1);
    double sum = latencies->sum;
    while (!atomic_compare_exchange_weak(&latencies->sum, &sum, sum + seconds)) {
    }
}

void metrics_observe_latency(metrics *self, double processing_seconds, double end_to_end_seconds) {
    observe(&self->processing, processing_seconds);
    observe(&self->end_to_end, end_to_end_seconds);
}

void metrics_count_path_miss(metrics *self, const char *key, const char *path, bool other_shape) {
    pthread_mutex_lock(&self->lock);
    size_t i = 0;
    while (i < self->paths.count && self->paths.items[i].path != path) {
        i++;
    }
    if (i < self->paths.count || array_push(&self->paths, (path_misses){.key = key, .path = path})) {
        self->paths.items[i].absent += !other_shape;
        self->paths.items[i].other_shape += other_shape;
    }
    pthread_mutex_unlock(&self->lock);
}

void metrics_set_lag(metrics *self, partition_lag *lags, size_t count) {
    pthread_mutex_lock(&self->lock);
    free(self->lags);
    self->lags = lags;
    self->lag_count = count;
    pthread_mutex_unlock(&self->lock);
}

void metrics_sample_engine(metrics *self) {
    const ht_engine_stats stats = ht_engine_measure(self->engine), *last = &self->last_stats;
    pthread_mutex_lock(&self->lock);
    if (stats.batches != last->batches) {
        const double capacity =
            (double)(stats.batches - last->batches) * ht_engine_describe(self->engine)->batch_pieces;
        self->batch_fill = fmin(1, (double)(stats.pieces - last->pieces) / capacity);
    }
    self->last_stats = stats;
    pthread_mutex_unlock(&self->lock);
}

const char *metrics_health_problem(metrics *self) {
    return watchdog_problem(self->watchdog);
}
