/* A model's entity types. It has one copy of each name, so types compare by address. */
#ifndef HT_ENGINE_MODEL_TYPES_H
#define HT_ENGINE_MODEL_TYPES_H

#include "engine/model/model.h"

/* NULL if the model has no such type. */
const char *ht_model_find_type(const ht_model *model, const char *name);

/* Adds the type if need be; `name` must outlive the model. NULL: out of memory. */
const char *ht_model_add_type(ht_model *model, const char *name);

#endif
