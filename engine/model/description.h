/* headtail.json: the decoders, their thresholds, and the base encoder. */
#ifndef HT_ENGINE_MODEL_DESCRIPTION_H
#define HT_ENGINE_MODEL_DESCRIPTION_H

#include "engine/model/model.h"

bool ht_read_description(ht_model *model, ht_error *error);

#endif
