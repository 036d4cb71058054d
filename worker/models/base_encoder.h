/* The encoder that a model of adapters needs, from the Hugging Face hub. What is in the cache is used without asking
 * the network. */
#ifndef WORKER_MODELS_BASE_ENCODER_H
#define WORKER_MODELS_BASE_ENCODER_H

#include "worker/base/log.h"
#include "worker/base/path.h"

typedef struct {
    file_path weights;
    file_path tokenizer; /* "" if the model has its own. */
} base_files;

/* Each file is checked against its SHA-256. `name` is what the user called the model. */
bool base_encoder_get(const ht_model *model, const char *name, base_files *files, logger *log, failure *error);

/* Whether the files seem to be in the cache. It does not read them. */
bool base_encoder_is_cached(const ht_model *model);

#endif
