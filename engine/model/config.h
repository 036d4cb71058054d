/* Hugging Face's config.json: the encoder's family and sizes. */
#ifndef HT_ENGINE_MODEL_CONFIG_H
#define HT_ENGINE_MODEL_CONFIG_H

#include "engine/model/model.h"

bool ht_read_encoder_config(ht_model *model, ht_error *error);

#endif
