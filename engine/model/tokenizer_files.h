/* A model's tokenizer: from tokenizer.json where there is one, and else from vocab.txt and tokenizer_config.json. */
#ifndef HT_ENGINE_MODEL_TOKENIZER_FILES_H
#define HT_ENGINE_MODEL_TOKENIZER_FILES_H

#include "engine/model/model.h"

/* Also sets the model's `tokenizer_text`. */
bool ht_read_tokenizer(ht_model *model, ht_error *error);

/* For a model whose headtail.json gives the SHA-256 of its base's tokenizer.json. */
bool ht_read_base_tokenizer(ht_model *model, const char *path, ht_error *error);

#endif
