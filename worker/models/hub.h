/* Whole models from the Hugging Face hub. What is in the cache is used without asking the network. */
#ifndef WORKER_MODELS_HUB_H
#define WORKER_MODELS_HUB_H

#include "worker/base/log.h"
#include "worker/base/path.h"

/* The folder of a model on the hub. With `refresh`, the hub is asked for its newest commit. */
bool hub_get_model(const char *id, bool refresh, file_path *folder, logger *log, failure *error);

#endif
