/* The families of encoders that run. All have BERT's arithmetic, and differ only in what this table says. */
#ifndef HT_ENGINE_MODEL_FAMILY_H
#define HT_ENGINE_MODEL_FAMILY_H

#include <stdbool.h>

typedef struct {
    const char *berts, *own;
} ht_rename;

typedef struct {
    const char *model_type, *tagger_description;
    const char *tensor_prefix; /* Before the encoder's tensors, in a file that has a task's head too. */
    /* NULL, or lists that end in a zero entry. */
    const ht_rename *config_keys;
    const ht_rename *tensor_names; /* Parts of names. Each that occurs is replaced. */
    bool has_token_types;
    bool positions_follow_padding; /* The first position's row is pad_token_id + 1. */
    bool has_embedding_size;       /* Embeddings may have a width of their own, and are then projected. */
} ht_encoder_family;

/* NULL if there is none. */
const ht_encoder_family *ht_encoder_family_find(const char *model_type);

/* For messages. */
extern const char HT_FAMILY_NAMES[];

#endif
