/* A model folder as the rest of the engine sees it. docs/model-format.md gives the meaning of each part. */
#ifndef HT_ENGINE_MODEL_MODEL_H
#define HT_ENGINE_MODEL_MODEL_H

#include "engine/model/safetensors.h"
#include "engine/tokenizers/tokenizer.h"

#include <jansson.h>

enum { HT_MAX_LAYERS = 128, HT_MAX_DECODERS = 16, HT_MAX_DECODER_LAYERS = 8, HT_MAX_TYPES = 4096 };

typedef struct {
    int vocabulary, positions, heads;
    float epsilon;
} ht_encoder_config;

typedef struct {
    const char *name, *group;
    ht_decoder kind;
    const char **types; /* Pointers into the model's list. For BIO, one for each label, and NULL for "O". */
    int type_count;
    float gate, gate_weight, threshold;
    bool drops_bridges;
    float merge_weight, merge_threshold; /* Set if the group has two decoders. */
    int attention_layers, attention_heads, lstm_layers;
    const char **labels; /* BIO only: as config.json has them. */
} ht_decoder_config;

struct ht_model {
    ht_model_info info;
    ht_path folder;
    char folder_name[NAME_MAX + 1];
    json_t *config, *description; /* config.json and headtail.json, which own the strings. */
    ht_encoder_config encoder;
    ht_decoder_config decoders[HT_MAX_DECODERS]; /* Those of a group stand together. */
    int decoder_count;
    HT_ARRAY(const char *) types;
    ht_tokenizer_options spelling;
    ht_tokenizer *tokenizer;
    char *vocabulary;
    size_t vocabulary_length;
    ht_safetensors *weights; /* The folder's own. */
    ht_safetensors *base;    /* What they adapt, if anything. */
    char *id;
};

/* The steps of ht_model_open. */
bool ht_read_encoder_config(ht_model *model, ht_error *error);
bool ht_read_description(ht_model *model, ht_error *error);
bool ht_read_flat_labels(ht_model *model, ht_error *error);
bool ht_read_tokenizer(ht_model *model, ht_error *error);

/* The model's own copy of a type's name, which compares by address. NULL if it has none. */
const char *ht_model_find_type(const ht_model *model, const char *name);
/* The same, adding it if need be. NULL: out of memory. */
const char *ht_model_add_type(ht_model *model, const char *name);

#endif
