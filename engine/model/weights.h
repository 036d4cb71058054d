/* A model's safetensors files: one, or the shards that an index lists. */
#ifndef HT_ENGINE_MODEL_WEIGHTS_H
#define HT_ENGINE_MODEL_WEIGHTS_H

#include "engine/base/array.h"
#include "engine/model/safetensors.h"

/* Zero is an empty list. Shards are in the order of their names. */
typedef HT_ARRAY(ht_safetensors *) ht_weights;

/* Opens NAME in the folder or, if it is not there, the shards that NAME.index.json lists. */
bool ht_weights_open(ht_weights *weights, const char *folder, const char *name, ht_error *error);
void ht_weights_close(ht_weights *weights);

#endif
