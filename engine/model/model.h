/* A model folder as the rest of the engine sees it. docs/model-format.md gives the meaning of each part. */
#ifndef HT_ENGINE_MODEL_MODEL_H
#define HT_ENGINE_MODEL_MODEL_H

#include "engine/model/family.h"
#include "engine/model/weights.h"
#include "engine/tokenizers/tokenizer.h"

#include <jansson.h>
#include <pthread.h>

enum { HT_MAX_LAYERS = 128, HT_MAX_DECODERS = 16, HT_MAX_DECODER_LAYERS = 8, HT_MAX_TYPES = 4096 };

typedef struct {
    const ht_encoder_family *family;
    int vocabulary, embedding_size, heads;
    int positions, first_position; /* The rows of the table, and the one that a sentence starts at. */
    float epsilon;
} ht_encoder_config;

/* Where a flat label puts its word in an entity. */
typedef enum { HT_LABEL_INSIDE, HT_LABEL_BEGIN, HT_LABEL_END, HT_LABEL_SINGLE } ht_label_place;

typedef struct {
    const char *name, *group;
    ht_decoder kind;
    const char **types; /* Pointers into the model's list. For BIO, one for each label, and NULL for "O". */
    int type_count;
    float gate, gate_weight, threshold;
    bool drops_bridges;
    float merge_weight, merge_threshold; /* Set if the group has two decoders. */
    int attention_layers, attention_heads, lstm_layers;
    const char **labels;    /* BIO only: as config.json has them. */
    ht_label_place *places; /* BIO only: one for each label. */
} ht_decoder_config;

struct ht_model {
    ht_model_info info;
    ht_path folder;
    char folder_name[NAME_MAX + 1];
    json_t *config, *description; /* config.json and headtail.json, which own the strings. */
    json_t *type_names;           /* Owns those of a flat model's types. */
    ht_encoder_config encoder;
    ht_decoder_config decoders[HT_MAX_DECODERS]; /* Those of a group stand together. */
    int decoder_count;
    HT_ARRAY(const char *) types;
    float name_agreement;          /* 0: each sentence keeps its own entities. */
    const char *language;          /* May be NULL. */
    ht_tokenizer_options spelling; /* Only what headtail.json asks for. The tokenizer's files decide the rest. */
    ht_tokenizer *tokenizer;       /* NULL until it is set, if it is the base's. */
    const char *base_tokenizer_sha256;
    char *tokenizer_text; /* What the hash covers: vocab.txt for WordPiece, and else tokenizer.json. */
    size_t tokenizer_text_length;
    ht_weights weights; /* The folder's own. */
    ht_weights base;    /* What they adapt, if anything. The last file counts; engines may still read the others. */
    pthread_mutex_t id_lock;
    char *id;
};

#endif
