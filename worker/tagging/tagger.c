#include "worker/tagging/tagger.h"

#include <string.h>

#include "worker/base/clock.h"
#include "worker/base/sanitize.h"
#include "worker/display/prose.h"
#include "worker/models/catalog.h"

static const char *const DECODERS[] = {"auto", "htlinker", "hit", "both", NULL};
static const char *const PRECISIONS[] = {"auto", "fp32", "bf16", "fp16", "int8", NULL};

#define FIELD(name) offsetof(model_settings, name)

static const option OPTIONS[] = {
    {"model.name", OPTION_STRING, FIELD(name), "genia-small", .min = 1,
     .help = "A shipped model, a folder, or a Hugging Face id. With `@HASH` after it, no other weights will do."},
    {"model.decoder", OPTION_CHOICE, FIELD(decoder), "auto", .choices = DECODERS,
     .help = "Which of the model's decoders run. `auto` is the model's own choice."},
    {"model.device", OPTION_STRING, FIELD(device), "auto", .min = 1,
     .help = "`cpu`, `cuda`, or `cuda:N` for one GPU of several. `auto` takes a GPU if there is one."},
    {"model.precision", OPTION_CHOICE, FIELD(precision), "auto", .choices = PRECISIONS,
     .help = "The arithmetic of the encoder. `auto` is int8 on a CPU and fp16 on a GPU."},
    {"model.threads", OPTION_INTEGER, FIELD(threads), "0", .max = 256,
     .help = "Threads that run the model. 0 is as many as affinity and the cgroup's quota allow."},
    {"model.batch_pieces", OPTION_INTEGER, FIELD(batch_pieces), "0", .max = 262144,
     .help = "The most word pieces in one batch. 0 is what suits the device."},
    {"model.threshold", OPTION_REAL, FIELD(threshold), "0", .max = 1,
     .help = "The least score of an entity: lower finds more, higher errs less. 0 is the model's own."},
    {"model.module", OPTION_STRING, FIELD(module),
     .help = "The path of a back end's module to load in place of the CUDA one that was installed."},
    {0},
};

/* Refused here and not only by the engine, so that a slip costs no download. */
static bool check_device(void *settings, const configuration *config, failure *error) {
    (void)config;
    const char *device = ((const model_settings *)settings)->device;
    for (const char *const *known = OPTION_CHOICES("auto", "cpu", "cuda", "reference"); *known; known++) {
        if (strcmp(device, *known) == 0) {
            return true;
        }
    }
    const char *number = strncmp(device, "cuda:", strlen("cuda:")) == 0 ? device + strlen("cuda:") : "";
    return (*number && !number[strspn(number, "0123456789")]) ||
           fail_usage(error, "model.device: it takes auto, cpu, cuda or cuda:N; not \"%s\"",
                      sanitized_excerpt(device, strlen(device)).text);
}

const option_table model_options = {.options = OPTIONS, .size = sizeof(model_settings), .finish = check_device};

const char *decoder_name(ht_decoder decoder) {
    return decoder == HT_DECODER_BIO ? "bio" : DECODERS[decoder];
}

const char *precision_name(ht_precision precision) {
    return PRECISIONS[precision];
}

static ht_engine_options options_from(const model_settings *settings, const ht_engine_options *filters) {
    const ht_engine_options given = filters ? *filters : (ht_engine_options){0};
    return (ht_engine_options){.device = settings->device,
                               .precision = settings->precision,
                               .decoder = settings->decoder,
                               .threads = settings->threads,
                               .batch_pieces = settings->batch_pieces,
                               .threshold = given.threshold > 0 ? given.threshold : (float)settings->threshold,
                               .min_score = given.min_score,
                               .types = given.types,
                               .type_count = given.type_count,
                               .module = *settings->module ? settings->module : NULL};
}

bool tagger_start(tagger *out, const configuration *config, const ht_engine_options *filters, bool quiet, logger *log,
                  failure *error) {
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
    const ht_engine_options options = options_from(settings, filters);
    ht_error cause;
    log_status(log, "loading %s", ht_model_describe(entry.model)->name);
    *out = (tagger){.model = entry.model, .engine = ht_engine_new(entry.model, &options, &cause)};
    log_status(log, "%s", "");
    if (!out->engine) {
        tagger_stop(out);
        return fail_engine(error, &cause);
    }
    const ht_engine_info *info = ht_engine_describe(out->engine);
    log_at(log, quiet ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO, "loaded %s in %s: decoder %s, %s, %d thread%s, on %s: %s",
           info->model, prose_time(clock_seconds() - started).text, decoder_name(info->decoder),
           precision_name(info->precision), info->threads, prose_plural(info->threads), info->device, info->reason);
    return true;
}

void tagger_stop(tagger *running) {
    ht_engine_free(running->engine);
    ht_model_free(running->model);
    *running = (tagger){0};
}
