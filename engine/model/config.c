/* Hugging Face's config.json: the encoder's sizes, and a flat model's labels. */
#include "engine/base/error.h"
#include "engine/model/model.h"
#include "engine/model/settings.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WIDTH = 1 << 16, MAX_ROWS = 1 << 22, MIN_POSITIONS = 8, MAX_PIECES = 2048 };

static void expect(ht_settings *file, const char *key, const char *wanted) {
    const char *found = ht_settings_has(file->root, key) ? ht_settings_string(file, file->root, key) : wanted;
    if (strcmp(found, wanted) != 0) {
        ht_settings_refuse(file, "%s is \"%s\", but headtail runs only \"%s\"", key, found, wanted);
    }
}

static const char *architecture(const json_t *config) {
    return json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
}

static void expect_bert(ht_settings *file) {
    const char *kind = json_string_value(json_object_get(file->root, "model_type"));
    if (kind && strcmp(kind, "bert") != 0 && architecture(file->root)) {
        ht_settings_refuse(file, "the model is a %s (model_type \"%s\"), but headtail runs only BERT",
                           architecture(file->root), kind);
    }
    expect(file, "model_type", "bert");
    expect(file, "hidden_act", "gelu");
    expect(file, "position_embedding_type", "absolute");
    if (json_is_true(json_object_get(file->root, "is_decoder"))) {
        ht_settings_refuse(file, "is_decoder is true, but headtail runs only encoders");
    }
}

bool ht_read_encoder_config(ht_model *model, ht_error *error) {
    ht_settings file;
    ht_settings_load(&file, model->folder.text, "config.json", error);
    const json_t *root = model->config = file.root;
    expect_bert(&file);

    ht_model_info *info = &model->info;
    ht_encoder_config *encoder = &model->encoder;
    info->layers = (int)ht_settings_integer(&file, root, "num_hidden_layers", 0, HT_MAX_LAYERS);
    info->hidden = (int)ht_settings_integer(&file, root, "hidden_size", 1, MAX_WIDTH);
    if (info->layers > 0) {
        info->intermediate = (int)ht_settings_integer(&file, root, "intermediate_size", 1, MAX_WIDTH);
        encoder->heads = (int)ht_settings_integer(&file, root, "num_attention_heads", 1, info->hidden);
        if (info->hidden % encoder->heads != 0) {
            ht_settings_refuse(&file, "hidden_size must be a multiple of num_attention_heads");
        }
    }
    encoder->vocabulary = (int)ht_settings_integer(&file, root, "vocab_size", 1, MAX_ROWS);
    encoder->positions = (int)ht_settings_integer(&file, root, "max_position_embeddings", MIN_POSITIONS, MAX_ROWS);
    encoder->epsilon =
        ht_settings_has(root, "layer_norm_eps") ? ht_settings_fraction(&file, root, "layer_norm_eps", 1) : 1e-12F;
    info->max_pieces = encoder->positions < MAX_PIECES ? encoder->positions : MAX_PIECES;
    return !file.failed;
}

/* "B-PER" and "PER" are both of type PER. */
static const char *type_of_label(const char *label) {
    return label[0] && strchr("BIESLU", label[0]) && label[1] == '-' && label[2] ? label + 2 : label;
}

static bool read_labels(ht_model *model, ht_settings *file, const json_t *labels) {
    ht_decoder_config *decoder = &model->decoders[model->decoder_count++];
    *decoder = (ht_decoder_config){.name = "bio", .group = "bio", .kind = HT_DECODER_BIO};
    decoder->type_count = (int)json_object_size(labels);
    decoder->types = calloc(decoder->type_count, sizeof *decoder->types);
    decoder->labels = calloc(decoder->type_count, sizeof *decoder->labels);
    if (!decoder->types || !decoder->labels) {
        return ht_fail_memory(file->error);
    }
    for (int i = 0; i < decoder->type_count && !file->failed; i++) {
        char key[32];
        char what[64];
        snprintf(key, sizeof key, "%d", i);
        snprintf(what, sizeof what, "label %d of id2label", i);
        decoder->labels[i] = ht_settings_label(file, json_object_get(labels, key), what);
        if (strcmp(decoder->labels[i], "O") == 0) {
            continue;
        }
        decoder->types[i] = ht_model_add_type(model, type_of_label(decoder->labels[i]));
        if (!decoder->types[i]) {
            return ht_fail_memory(file->error);
        }
    }
    return !file->failed;
}

bool ht_read_flat_labels(ht_model *model, ht_error *error) {
    ht_settings file = {.path = ht_path_join(model->folder.text, "config.json"), .root = model->config, .error = error};
    const char *kind = architecture(model->config);
    const json_t *labels = json_object_get(model->config, "id2label");
    if (kind ? strcmp(kind, "BertForTokenClassification") != 0 : !labels) {
        ht_settings_refuse(&file, "the model is a %s; without a headtail.json it must be a BertForTokenClassification",
                           kind ? kind : "bare encoder");
        return false;
    }
    if (json_object_size(labels) < 1 || json_object_size(labels) > HT_MAX_TYPES) {
        ht_settings_refuse(&file, "id2label must name 1 to %d labels", HT_MAX_TYPES);
        return false;
    }
    model->info.default_decoder = HT_DECODER_BIO;
    model->info.description = "A flat BertForTokenClassification";
    return read_labels(model, &file, labels);
}
