/* A flat tagger's labels, from id2label in config.json. */
#ifndef HT_ENGINE_MODEL_LABELS_H
#define HT_ENGINE_MODEL_LABELS_H

#include "engine/model/model.h"

bool ht_read_flat_labels(ht_model *model, ht_error *error);

#endif
