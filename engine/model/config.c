#include "engine/model/config.h"

#include "engine/model/settings.h"

#include <string.h>

enum { MAX_WIDTH = 1 << 16, MAX_ROWS = 1 << 22, MIN_POSITIONS = 8, MAX_PIECES = 2048, ROBERTAS_PADDING = 1 };

/* The family's own name for one of BERT's keys, unless the file uses BERT's. */
static const char *key_for(const ht_settings *file, const ht_encoder_family *family, const char *key) {
    for (const ht_rename *rename = family->config_keys; rename && rename->berts; rename++) {
        if (strcmp(rename->berts, key) == 0 && !ht_settings_has(file->root, key)) {
            return rename->own;
        }
    }
    return key;
}

static int read_size(ht_settings *file, const ht_encoder_family *family, const char *key, int min, int max) {
    return (int)ht_settings_integer(file, file->root, key_for(file, family, key), min, max);
}

static void expect(ht_settings *file, const char *key, const char *wanted) {
    if (!ht_settings_has(file->root, key)) {
        return;
    }
    const char *found = ht_settings_string(file, file->root, key);
    if (strcmp(found, wanted) != 0) {
        ht_settings_refuse(file, "%s is \"%s\", but headtail runs only \"%s\"", key, found, wanted);
    }
}

static const ht_encoder_family *read_family(ht_settings *file) {
    const char *type = "bert"; /* The oldest files do not say. */
    if (ht_settings_has(file->root, "model_type")) {
        type = ht_settings_string(file, file->root, "model_type");
    }
    const ht_encoder_family *family = ht_encoder_family_find(type);
    if (!family) {
        const char *architecture = json_string_value(json_array_get(json_object_get(file->root, "architectures"), 0));
        ht_settings_refuse(file, "the model is a %s (model_type \"%s\"), but headtail runs only %s",
                           architecture ? architecture : type, type, HT_FAMILY_NAMES);
    }
    return family;
}

static void read_layers(ht_settings *file, ht_model *model) {
    ht_model_info *info = &model->info;
    ht_encoder_config *encoder = &model->encoder;
    info->layers = read_size(file, encoder->family, "num_hidden_layers", 0, HT_MAX_LAYERS);
    info->hidden = read_size(file, encoder->family, "hidden_size", 1, MAX_WIDTH);
    if (info->layers > 0) {
        info->intermediate = read_size(file, encoder->family, "intermediate_size", 1, MAX_WIDTH);
        encoder->heads = read_size(file, encoder->family, "num_attention_heads", 1, info->hidden);
        if (info->hidden % encoder->heads != 0) {
            ht_settings_refuse(file, "hidden_size must be a multiple of num_attention_heads");
        }
    }
    encoder->epsilon = 1e-12F;
    if (ht_settings_has(file->root, "layer_norm_eps")) {
        encoder->epsilon = ht_settings_fraction(file, file->root, "layer_norm_eps", 1);
    }
}

static void read_embeddings(ht_settings *file, ht_model *model) {
    ht_encoder_config *encoder = &model->encoder;
    const ht_encoder_family *family = encoder->family;
    encoder->vocabulary = read_size(file, family, "vocab_size", 1, MAX_ROWS);
    encoder->embedding_size = model->info.hidden;
    if (family->has_embedding_size) {
        encoder->embedding_size = read_size(file, family, "embedding_size", 1, MAX_WIDTH);
    }
    if (family->positions_follow_padding) {
        encoder->first_position = ROBERTAS_PADDING + 1;
        if (ht_settings_has(file->root, "pad_token_id")) {
            encoder->first_position = read_size(file, family, "pad_token_id", 0, MAX_ROWS) + 1;
        }
    }
    encoder->positions =
        read_size(file, family, "max_position_embeddings", encoder->first_position + MIN_POSITIONS, MAX_ROWS);
    int usable = encoder->positions - encoder->first_position;
    model->info.max_pieces = usable < MAX_PIECES ? usable : MAX_PIECES;
}

bool ht_read_encoder_config(ht_model *model, ht_error *error) {
    ht_settings file;
    ht_settings_load(&file, model->folder.text, "config.json", error);
    model->config = file.root;
    model->encoder.family = read_family(&file);
    if (!model->encoder.family) {
        return false;
    }
    expect(&file, key_for(&file, model->encoder.family, "hidden_act"), "gelu");
    expect(&file, "position_embedding_type", "absolute");
    if (json_is_true(json_object_get(file.root, "is_decoder"))) {
        ht_settings_refuse(&file, "is_decoder is true, but headtail runs only encoders");
    }
    read_layers(&file, model);
    read_embeddings(&file, model);
    return !file.failed;
}
