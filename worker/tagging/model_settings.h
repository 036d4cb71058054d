/* The model.* keys. */
#ifndef WORKER_TAGGING_MODEL_SETTINGS_H
#define WORKER_TAGGING_MODEL_SETTINGS_H

#include <headtail.h>

#include "worker/config/option.h"

typedef struct {
    char *name;
    ht_decoder decoder;
    char *device;
    ht_precision precision;
    int threads, batch_pieces;
    double threshold;
    size_t cache_bytes;
    char *module;
    bool time_algorithms;
} model_settings;

extern const option_table model_options;

#endif
