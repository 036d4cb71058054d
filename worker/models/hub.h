/* Models and base encoders from the Hugging Face hub. What is in the cache is used without asking the network. */
#ifndef WORKER_MODELS_HUB_H
#define WORKER_MODELS_HUB_H

#include "worker/base/log.h"
#include "worker/base/path.h"

/* The folder of a model on the hub. With `refresh`, the hub is asked for its newest commit. */
bool hub_get_model(const char *id, bool refresh, file_path *folder, logger *log, failure *error);

/* The weights that a model of adapters needs, checked against their SHA-256. `name` is what the user called it. */
bool hub_get_base(const ht_model_info *model, const char *name, file_path *weights, logger *log, failure *error);

/* Whether those weights seem to be in the cache. It does not read them. */
bool hub_has_base(const ht_model_info *model);

#endif
