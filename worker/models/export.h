#ifndef WORKER_MODELS_EXPORT_H
#define WORKER_MODELS_EXPORT_H

#include "worker/models/catalog.h"

/* Copies a model, with its base encoder, into a folder that is new or empty. One that already holds the whole of this
 * model is left as it is. */
bool export_model(const catalog_entry *entry, const char *folder, failure *error);

#endif
