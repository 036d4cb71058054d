#include "worker/tagging/tagger.h"

#include <pthread.h>
#include <string.h>

#include "worker/base/clock.h"
#include "worker/base/engine_names.h"
#include "worker/display/prose.h"
#include "worker/models/catalog.h"
#include "worker/records/settings.h"
#include "worker/tagging/model_settings.h"

static ht_engine_config engine_config(const model_settings *model, const record_settings *records,
                                      tagger_options options) {
    ht_engine_config wanted = {
        .size = sizeof wanted,
        .cache_bytes = options.no_cache ? 0 : model->cache_bytes,
        .time_algorithms = model->time_algorithms,
        .options = {.device = model->device,
                    .precision = model->precision,
                    .decoder = model->decoder,
                    .threads = model->threads,
                    .batch_pieces = model->batch_pieces,
                    .threshold = options.threshold > 0 ? options.threshold : (float)model->threshold,
                    .module = *model->module ? model->module : NULL},
    };
    if (!options.all_entities) {
        wanted.outermost = records->outermost;
        wanted.options.min_score = (float)records->min_score;
        wanted.options.types = (const char *const *)records->types.items;
        wanted.options.type_count = records->types.count;
    }
    return wanted;
}

typedef struct {
    tagger *out;
    const record_settings *records;
    logger *log;
    bool ok;
    failure error;
} linker_startup;

static void *start_linker(void *context) {
    linker_startup *task = context;
    task->ok = linker_start(&task->out->linker, task->records, task->out->model, task->log, &task->error);
    return NULL;
}

/* Dictionaries take about as long to read as a small model, so the two are read at once. */
static bool start_both(linker_startup *linking, bool linked, const ht_engine_config *wanted, failure *error) {
    tagger *out = linking->out;
    pthread_t thread;
    const int status = linked ? pthread_create(&thread, NULL, start_linker, linking) : 0;
    if (status != 0) {
        return fail(error, "cannot start a thread: %s", strerror(status));
    }
    ht_error cause;
    log_status(linking->log, "loading %s", ht_model_describe(out->model)->name);
    out->engine = ht_engine_new_with(out->model, wanted, &cause);
    log_status(linking->log, "%s", "");
    if (linked) {
        pthread_join(thread, NULL);
        if (!linking->ok) {
            *error = linking->error;
            return false;
        }
        linker_check_types(out->linker);
    }
    if (!out->engine) {
        return fail_engine(error, &cause);
    }
    return true;
}

bool tagger_start(tagger *out, const configuration *config, tagger_options options, logger *log, failure *error) {
    const model_settings *settings = config_settings(config, &model_options);
    const double started = clock_seconds();
    *out = (tagger){0};
    if (!config_is_set(config, "model.name")) {
        log_once(log, LOG_LEVEL_INFO, "default model",
                 "no model was named, so taking %s, which knows only molecular biology (see `headtail models`)",
                 settings->name);
    }
    catalog_entry entry;
    if (!catalog_open(settings->name, CATALOG_RUN, &entry, log, error)) {
        return false;
    }
    const record_settings *records = config_settings(config, &record_options);
    out->model = entry.model;
    const ht_engine_config wanted = engine_config(settings, records, options);
    linker_startup linking = {.out = out, .records = records, .log = log};
    if (!start_both(&linking, records->concepts && !options.unlinked, &wanted, error)) {
        tagger_stop(out);
        return false;
    }
    const ht_engine_info *info = ht_engine_describe(out->engine);
    log_at(log, options.announce ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG,
           "loaded %s in %s: decoder %s, %s, %d thread%s, on %s: %s", info->model,
           prose_time(clock_seconds() - started).text, decoder_name(info->decoder), precision_name(info->precision),
           info->threads, prose_plural(info->threads), info->device, info->reason);
    return true;
}

void tagger_stop(tagger *running) {
    ht_engine_free(running->engine);
    linker_stop(running->linker);
    ht_model_free(running->model);
    *running = (tagger){0};
}
