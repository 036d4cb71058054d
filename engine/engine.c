/* The public engine: a plan, the device that runs it, and the scheduler that feeds the device. */
#include "engine/base/error.h"
#include "engine/base/sized.h"
#include "engine/device/device.h"
#include "engine/schedule/scheduler.h"

#include <openssl/evp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Beside those that wait on the GPU's slots. Each makes and unpacks several million pieces a second. */
enum { MOST_GPU_TEXT_THREADS = 4 };

struct ht_engine {
    ht_plan plan;
    ht_device device;
    ht_scheduler *scheduler;
    ht_engine_info info;
    char *threshold_id;
};

#define QUOTED(text) #text
#define VERSION_TEXT(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *ht_version(void) {
    return VERSION_TEXT(HT_VERSION_MAJOR, HT_VERSION_MINOR, HT_VERSION_PATCH);
}

/* NAME@HASH for a model that runs at another threshold than its own. Results promise that their hash covers the
 * thresholds, so this hash is made from the model's and the threshold. What goes into it must never change. */
static char *id_with_threshold(const char *id, float threshold, ht_error *error) {
    const char *at = strrchr(id, '@');
    uint32_t bits = 0;
    memcpy(&bits, &threshold, sizeof bits);
    char text[64];
    snprintf(text, sizeof text, "%s threshold %08x", at + 1, bits);
    unsigned char sum[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(text, strlen(text), sum, NULL, EVP_sha256(), NULL)) {
        ht_set_error(error, HT_ERROR_MEMORY, "OpenSSL could not make a SHA-256");
        return NULL;
    }
    char *changed = NULL;
    if (asprintf(&changed, "%.*s@%02x%02x%02x%02x", (int)(at - id), id, sum[0], sum[1], sum[2], sum[3]) < 0) {
        ht_set_no_memory(error);
        return NULL;
    }
    return changed;
}

static bool start(ht_engine *engine, ht_model *model, const ht_engine_config *given, ht_error *error) {
    ht_engine_config config;
    if (!ht_sized_read(&config, sizeof config, given, "ht_engine_config", error)) {
        return false;
    }
    if (model->info.needs_base) {
        return ht_fail(error, HT_ERROR_USAGE,
                       "model %s needs its encoder, %s: open the folder that `headtail models pull '%s' --to FOLDER` "
                       "makes, or call ht_model_set_base",
                       model->info.name, model->info.base_id, model->folder.text);
    }
    ht_device *device = &engine->device;
    if (!ht_plan_init(&engine->plan, model, &config.options, error)) {
        return false;
    }
    const char *id = ht_model_id(model, error);
    if (id && config.options.threshold > 0) {
        id = engine->threshold_id = id_with_threshold(id, config.options.threshold, error);
    }
    if (!id) {
        return false;
    }
    if (!ht_device_open(device, &engine->plan, &config, error)) {
        return false;
    }
    const ht_backend_info *backend = ht_network_describe(device->network);
    ht_scheduler_options scheduling = {
        .threads = backend->slots,
        .shares_cores = !device->gpu,
        .outermost = config.outermost,
        .cache_bytes = config.cache_bytes,
    };
    if (device->gpu) {
        scheduling.threads += device->cores < MOST_GPU_TEXT_THREADS ? device->cores : MOST_GPU_TEXT_THREADS;
    }
    engine->info = (ht_engine_info){
        .model = id,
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

ht_engine *ht_engine_new_with(ht_model *model, const ht_engine_config *config, ht_error *error) {
    ht_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        ht_set_no_memory(error);
        return NULL;
    }
    /* Every thread that starts here inherits the mask, a driver's too. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    ht_error fault = {0};
    if (!start(engine, model, config, &fault)) {
        ht_set_error(error, fault.status, "%s", fault.message);
        ht_engine_free(engine);
        engine = NULL;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return engine;
}

ht_engine *ht_engine_new(ht_model *model, const ht_engine_options *options, ht_error *error) {
    ht_engine_config config = {.size = sizeof config};
    if (options) {
        config.options = *options;
    }
    return ht_engine_new_with(model, &config, error);
}

void ht_engine_free(ht_engine *engine) {
    if (engine) {
        ht_scheduler_free(engine->scheduler);
        ht_network_free(engine->device.network);
        ht_plan_destroy(&engine->plan);
        free(engine->threshold_id);
        free(engine);
    }
}

const ht_engine_info *ht_engine_describe(const ht_engine *engine) {
    return &engine->info;
}

const char *ht_engine_language(const ht_engine *engine) {
    const char *language = engine->plan.model->language;
    return language ? language : "";
}

void ht_engine_read_metrics(ht_engine *engine, ht_engine_metrics *metrics) {
    ht_engine_metrics all = ht_scheduler_metrics(engine->scheduler);
    ht_sized_write(metrics, &all, sizeof all);
}

ht_engine_stats ht_engine_measure(ht_engine *engine) {
    ht_engine_metrics all = ht_scheduler_metrics(engine->scheduler);
    return (ht_engine_stats){
        .records = all.records,
        .sentences = all.sentences,
        .pieces = all.pieces,
        .batches = all.batches,
        .pending = all.pending,
        .prepare_seconds = all.prepare_seconds,
        .model_seconds = all.model_seconds,
        .nest_seconds = all.nest_seconds,
    };
}

ht_result *ht_engine_tag_with(ht_engine *engine, const ht_record *record, const ht_record_options *options,
                              ht_error *error) {
    ht_record_options known;
    if (!ht_sized_read(&known, sizeof known, options, "ht_record_options", error)) {
        return NULL;
    }
    return ht_scheduler_tag(engine->scheduler, record, &known, error);
}

ht_result *ht_engine_tag(ht_engine *engine, const ht_record *record, ht_error *error) {
    return ht_engine_tag_with(engine, record, NULL, error);
}

bool ht_engine_submit_with(ht_engine *engine, uint64_t lane, const ht_record *record, const ht_record_options *options,
                           ht_error *error) {
    ht_record_options known;
    if (!ht_sized_read(&known, sizeof known, options, "ht_record_options", error)) {
        return false;
    }
    return ht_scheduler_submit(engine->scheduler, lane, record, &known, error);
}

bool ht_engine_submit(ht_engine *engine, uint64_t lane, const ht_record *record, ht_error *error) {
    return ht_engine_submit_with(engine, lane, record, NULL, error);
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
