/* From the settings to a running engine: finds the model, fetches what it lacks, and starts it. */
#ifndef WORKER_TAGGING_TAGGER_H
#define WORKER_TAGGING_TAGGER_H

#include <headtail.h>

#include "worker/base/log.h"
#include "worker/config/option.h"
#include "worker/linking/linking.h"

typedef struct {
    ht_model *model;
    ht_engine *engine;
    record_linker *linker; /* NULL unless the settings ask for concepts. */
} tagger;

/* Zero is the default of every field. */
typedef struct {
    float threshold;   /* In place of model.threshold. */
    bool all_entities; /* The output.* keys drop none. */
    bool no_cache;     /* Whatever model.cache says: for timing the model on text that repeats. */
    bool unlinked;     /* No linker is started, whatever the settings say. */
    bool announce;     /* Which model and device were taken is logged at the info level, and not only for debugging. */
} tagger_options;

bool tagger_start(tagger *out, const configuration *config, tagger_options options, logger *log, failure *error);

/* Free the engine's results first. Accepts a tagger that is zero. */
void tagger_stop(tagger *running);

#endif
