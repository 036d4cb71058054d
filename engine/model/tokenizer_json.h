/* Hugging Face's tokenizer.json. A step that is not implemented here is refused by name. */
#ifndef HT_ENGINE_MODEL_TOKENIZER_JSON_H
#define HT_ENGINE_MODEL_TOKENIZER_JSON_H

#include "engine/model/settings.h"
#include "engine/tokenizers/tokenizer.h"

/* Of `options`, the file decides those that BERT's normalizer has. The tokenizer's ids are all below `max_size`. NULL
 * after a fault, which `file` keeps. */
ht_tokenizer *ht_read_tokenizer_json(ht_settings *file, ht_tokenizer_options options, int32_t max_size);

#endif
