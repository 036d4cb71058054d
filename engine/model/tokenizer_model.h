/* The "model" of a tokenizer.json: the pieces of WordPiece, BPE or Unigram. */
#ifndef HT_ENGINE_MODEL_TOKENIZER_MODEL_H
#define HT_ENGINE_MODEL_TOKENIZER_MODEL_H

#include "engine/model/settings.h"
#include "engine/tokenizers/tokenizer.h"

/* Sets the tokenizer's kind, its vocabulary with ids below `max_size`, and its unknown piece. */
void ht_read_tokenizer_model(ht_settings *file, ht_tokenizer *tokenizer, int32_t max_size);

/* A WordPiece file's pieces as the `size` lines of a vocab.txt. The caller frees them. NULL after a fault. */
char *ht_list_wordpieces(ht_settings *file, int32_t size, size_t *length);

#endif
