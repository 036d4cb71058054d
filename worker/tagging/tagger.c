#include "worker/tagging/tagger.h"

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
    if (!options.unlinked && !linker_start(&out->linker, records, entry.model, log, error)) {
        tagger_stop(out);
        return false;
    }
    if (out->linker) {
        linker_check_types(out->linker);
    }
    const ht_engine_config wanted = engine_config(settings, records, options);
    ht_error cause;
    log_status(log, "loading %s", ht_model_describe(entry.model)->name);
    out->engine = ht_engine_new_with(entry.model, &wanted, &cause);
    log_status(log, "%s", "");
    if (!out->engine) {
        tagger_stop(out);
        return fail_engine(error, &cause);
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
