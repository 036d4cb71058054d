/* From the model.* settings to a running engine: finds the model, fetches what it lacks, and starts it. */
#ifndef WORKER_TAGGING_TAGGER_H
#define WORKER_TAGGING_TAGGER_H

#include <headtail.h>

#include "worker/base/log.h"
#include "worker/config/option.h"

typedef struct {
    char *name;
    ht_decoder decoder;
    char *device;
    ht_precision precision;
    int threads, batch_pieces;
    double threshold;
    char *module;
} model_settings;

extern const option_table model_options;

typedef struct {
    ht_model *model;
    ht_engine *engine;
} tagger;

/* `filters` may be NULL. Its min_score, types and threshold are taken; the rest comes from the settings.
 * Says on the log when no model was named, and which device was taken (at debug level if `quiet`). */
bool tagger_start(tagger *out, const configuration *config, const ht_engine_options *filters, bool quiet, logger *log,
                  failure *error);

/* Free the engine's results first. Accepts a tagger that is zero. */
void tagger_stop(tagger *running);

const char *decoder_name(ht_decoder decoder);
const char *precision_name(ht_precision precision);

#endif
