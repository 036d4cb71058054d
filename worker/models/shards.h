/* Weights that come in several files, which an index lists. */
#ifndef WORKER_MODELS_SHARDS_H
#define WORKER_MODELS_SHARDS_H

#include "worker/config/value.h"

#define SHARD_INDEX "model.safetensors.index.json"

/* Adds the names of the files that the folder's index lists. Each is a plain name, with no folder in it. */
bool shards_list(const char *folder, string_list *names, failure *error);

#endif
