/* The public engine: a plan, the device that runs it, and the scheduler that feeds the device. */
#include "engine/base/error.h"
#include "engine/device/device.h"
#include "engine/schedule/scheduler.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* Beside those that wait on the GPU's slots. Each makes and unpacks several million pieces a second. */
enum { MOST_GPU_TEXT_THREADS = 4 };

struct ht_engine {
    ht_plan plan;
    ht_device device;
    ht_scheduler *scheduler;
    ht_engine_info info;
};

const char *ht_version(void) {
    return HT_VERSION;
}

static bool start(ht_engine *engine, ht_model *model, const ht_engine_options *options, ht_error *error) {
    if (model->info.needs_base) {
        return ht_fail(error, HT_ERROR_USAGE, "model %s holds only adapters, and its base encoder %s was not given",
                       model->info.name, model->info.base_id);
    }
    ht_device *device = &engine->device;
    if (!ht_plan_init(&engine->plan, model, options, error) || !ht_model_id(model, error) ||
        !ht_device_open(device, &engine->plan, options, error)) {
        return false;
    }
    const ht_backend_info *backend = ht_network_describe(device->network);
    ht_scheduler_options scheduling = {.threads = backend->slots, .shares_cores = !device->gpu};
    if (device->gpu) {
        scheduling.threads += device->cores < MOST_GPU_TEXT_THREADS ? device->cores : MOST_GPU_TEXT_THREADS;
    }
    engine->info = (ht_engine_info){
        .model = model->id,
        .device = backend->name,
        .reason = device->reason,
        .gpu = device->gpu,
        .precision = device->precision,
        .decoder = engine->plan.decoder,
        .threads = scheduling.threads,
        .batch_pieces = backend->target_pieces,
    };
    engine->scheduler = ht_scheduler_new(&engine->plan, device->network, scheduling, error);
    return engine->scheduler != NULL;
}

ht_engine *ht_engine_new(ht_model *model, const ht_engine_options *options, ht_error *error) {
    /* Every thread that starts here inherits the mask, a driver's too. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    ht_error fault = {0};
    ht_engine *engine = calloc(1, sizeof *engine);
    if (!(engine ? start(engine, model, options ? options : &(ht_engine_options){0}, &fault)
                 : ht_fail_memory(&fault))) {
        ht_set_error(error, fault.status, "%s", fault.message);
        ht_engine_free(engine);
        engine = NULL;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return engine;
}

void ht_engine_free(ht_engine *engine) {
    if (engine) {
        ht_scheduler_free(engine->scheduler);
        ht_network_free(engine->device.network);
        ht_plan_destroy(&engine->plan);
        free(engine);
    }
}

const ht_engine_info *ht_engine_describe(const ht_engine *engine) {
    return &engine->info;
}

ht_engine_stats ht_engine_measure(ht_engine *engine) {
    return ht_scheduler_measure(engine->scheduler);
}

ht_result *ht_engine_tag(ht_engine *engine, const ht_record *record, ht_error *error) {
    return ht_scheduler_tag(engine->scheduler, record, error);
}

bool ht_engine_submit(ht_engine *engine, uint64_t lane, const ht_record *record, ht_error *error) {
    return ht_scheduler_submit(engine->scheduler, lane, record, error);
}

size_t ht_engine_poll(ht_engine *engine, ht_result **results, size_t capacity) {
    return ht_scheduler_poll(engine->scheduler, results, capacity);
}

int ht_engine_descriptor(const ht_engine *engine) {
    return ht_scheduler_descriptor(engine->scheduler);
}

void ht_engine_cancel(ht_engine *engine, uint64_t lane) {
    ht_scheduler_cancel(engine->scheduler, lane);
}
