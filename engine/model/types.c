#include "engine/model/types.h"

#include <string.h>

const char *ht_model_find_type(const ht_model *model, const char *name) {
    for (size_t i = 0; i < model->types.count; i++) {
        if (strcmp(model->types.items[i], name) == 0) {
            return model->types.items[i];
        }
    }
    return NULL;
}

const char *ht_model_add_type(ht_model *model, const char *name) {
    const char *known = ht_model_find_type(model, name);
    if (known) {
        return known;
    }
    if (!ht_array_push(&model->types, name)) {
        return NULL;
    }
    return name;
}
