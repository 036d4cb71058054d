#include "tests/fuzz/tiny_model.h"

#include "tests/unit/test.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIECES = 8, POSITIONS = 12, HIDDEN = 8, WIDE = 12, WORD = 6, PAIR = 4, MEMORY = 3, TYPES = 2, RANK = 2 };

static const char VOCABULARY[] = "[PAD]\n[UNK]\n[CLS]\n[SEP]\na\n##a\nb\n.\n";

static const char DESCRIPTION[] =
    "{\"format\": 1, \"name\": \"tiny\", \"description\": \"\", \"spelling\": [\"greek\", \"punctuation\"],"
    " \"default_decoder\": \"both\", \"merges\": [{\"group\": \"g\", \"htlinker_weight\": 0.5, \"threshold\": 0.1}],"
    " \"decoders\": [{\"name\": \"l\", \"kind\": \"htlinker\", \"group\": \"g\", \"types\": [\"A\", \"B\"],"
    " \"gate\": 0.1, \"gate_weight\": 0.5, \"threshold\": 0.1},"
    " {\"name\": \"h\", \"kind\": \"hit\", \"group\": \"g\", \"types\": [\"A\", \"B\"], \"gate\": 0.1,"
    " \"gate_weight\": 0.5, \"threshold\": 0.1, \"attention_layers\": 1, \"attention_heads\": 2, \"lstm_layers\": 1}]}";

typedef struct {
    const char *name;
    int rows, columns; /* A vector has no columns. */
} shape;

#define LINEAR(name, outputs, inputs)    \
    {name ".weight", outputs, inputs}, { \
        name ".bias", outputs, 0         \
    }
#define NORM(name, width) LINEAR(name, width, 0)
#define LSTM(suffix)                                                 \
    {"decoders.h.lstm.weight_ih_l0" suffix, 4 * MEMORY, WORD},       \
        {"decoders.h.lstm.weight_hh_l0" suffix, 4 * MEMORY, MEMORY}, \
        {"decoders.h.lstm.bias_ih_l0" suffix, 4 * MEMORY, 0}, {      \
        "decoders.h.lstm.bias_hh_l0" suffix, 4 * MEMORY, 0           \
    }

static const shape ENCODER[] = {
    {"embeddings.word_embeddings.weight", PIECES, HIDDEN},
    {"embeddings.position_embeddings.weight", POSITIONS, HIDDEN},
    {"embeddings.token_type_embeddings.weight", 2, HIDDEN},
    NORM("embeddings.LayerNorm", HIDDEN),
    {"embeddings.LayerNorm.smooth", HIDDEN, 0},
    LINEAR("encoder.layer.0.attention.self.query", HIDDEN, HIDDEN),
    LINEAR("encoder.layer.0.attention.self.key", HIDDEN, HIDDEN),
    LINEAR("encoder.layer.0.attention.self.value", HIDDEN, HIDDEN),
    LINEAR("encoder.layer.0.attention.output.dense", HIDDEN, HIDDEN),
    NORM("encoder.layer.0.attention.output.LayerNorm", HIDDEN),
    LINEAR("encoder.layer.0.intermediate.dense", WIDE, HIDDEN),
    LINEAR("encoder.layer.0.output.dense", HIDDEN, WIDE),
    NORM("encoder.layer.0.output.LayerNorm", HIDDEN),
    {0},
};

static const shape DECODERS[] = {
    LINEAR("projection", WORD, HIDDEN),
    LINEAR("decoders.l.head", 1, WORD),
    LINEAR("decoders.l.gain", WORD, WORD),
    LINEAR("decoders.l.shift", WORD, WORD),
    LINEAR("decoders.l.tail", TYPES, WORD),
    {"decoders.l.distance", 5, TYPES},
    LINEAR("decoders.h.attention.0.qkv", 3 * WORD, WORD),
    LINEAR("decoders.h.attention.0.output", WORD, WORD),
    NORM("decoders.h.attention.0.norm", WORD),
    LINEAR("decoders.h.head", PAIR, WORD),
    LINEAR("decoders.h.tail", PAIR, WORD),
    LINEAR("decoders.h.biaffine", PAIR, PAIR),
    {"decoders.h.head_score", PAIR, 0},
    {"decoders.h.width", 4, 0},
    LSTM(""),
    LSTM("_reverse"),
    LINEAR("decoders.h.gap", 2, 2 * MEMORY),
    {"decoders.h.transitions", 2, 2},
    LINEAR("decoders.h.region", 5, 2 * WORD + 2 * MEMORY),
    LINEAR("decoders.h.classifier", 1 + TYPES, 5),
    {0},
};

static const shape CLASSIFIER[] = {LINEAR("classifier", 3, HIDDEN), {0}};

static const shape ADAPTERS[] = {
    {"embeddings.word_embeddings.lora_a", RANK, HIDDEN}, {"embeddings.word_embeddings.lora_b", PIECES, RANK},
    {"encoder.layer.0.output.dense.lora_a", RANK, WIDE}, {"encoder.layer.0.output.dense.lora_b", HIDDEN, RANK},
    NORM("encoder.layer.0.output.LayerNorm", HIDDEN),    {0},
};

typedef struct {
    const char *name;
    size_t bytes;
} number_type;

static const number_type NUMBER_TYPES[] = {{"F32", 4}, {"F16", 2}, {"BF16", 2}, {"I8", 1}};

/* A top byte of 0x3b makes a small positive number in each of the types. */
static void add_tensor(tiny_weights *weights, shape tensor, number_type type, uint64_t *seed) {
    size_t start = weights->length;
    weights->length += (size_t)tensor.rows * (tensor.columns ? tensor.columns : 1) * type.bytes;
    assert_true(weights->length <= TINY_DATA_BYTES);
    for (size_t i = start; i < weights->length; i++) {
        bool top = type.bytes > 1 && (i - start) % type.bytes == type.bytes - 1;
        weights->data[i] = top ? 0x3b : (unsigned char)random_next(seed);
    }
    json_t *sizes = tensor.columns ? json_pack("[ii]", tensor.rows, tensor.columns) : json_pack("[i]", tensor.rows);
    json_object_set_new(weights->header, tensor.name,
                        json_pack("{ss so s[ii]}", "dtype", type.name, "shape", sizes, "data_offsets", (int)start,
                                  (int)weights->length));
}

static void add_scale(tiny_weights *weights, const char *matrix, const char *suffix, int length, uint64_t *seed) {
    char name[128];
    snprintf(name, sizeof name, "%s%s", matrix, suffix);
    add_tensor(weights, (shape){name, length, 0}, NUMBER_TYPES[0], seed);
}

static void add_tensors(tiny_weights *weights, const shape *tensor, uint64_t *seed) {
    weights->header = weights->header ? weights->header : json_object();
    for (; tensor->name; tensor++) {
        number_type type = NUMBER_TYPES[random_between(seed, 0, tensor->columns ? 3 : 2)];
        add_tensor(weights, *tensor, type, seed);
        if (type.bytes == 1) {
            add_scale(weights, tensor->name, "_scale", tensor->rows, seed);
            add_scale(weights, tensor->name, "_column_scale", tensor->columns, seed);
        }
    }
}

static json_t *config(void) {
    return json_pack("{ss ss si si si si si si sf s[s] s{ss ss ss}}", "model_type", "bert", "hidden_act", "gelu",
                     "num_hidden_layers", 1, "hidden_size", HIDDEN, "intermediate_size", WIDE, "num_attention_heads", 2,
                     "vocab_size", PIECES, "max_position_embeddings", POSITIONS, "layer_norm_eps", 1e-12,
                     "architectures", "BertForTokenClassification", "id2label", "0", "O", "1", "B-A", "2", "I-A");
}

static json_t *base_of(const tiny_weights *weights) {
    size_t length = 0;
    free(tiny_weights_file(weights, &length));
    return json_pack("{ss ss+ si}", "id", "a/b", "sha256", "0123456789abcdef0123456789abcdef",
                     "0123456789abcdef0123456789abcdef", "bytes", (int)length);
}

tiny_model *tiny_model_new(tiny_kind kind, uint64_t *seed) {
    tiny_model *model = calloc(1, sizeof *model);
    assert_non_null(model);
    model->settings = json_pack("{so s{sb sb sb}}", "config.json", config(), "tokenizer_config.json", "do_lower_case",
                                1, "strip_accents", 1, "tokenize_chinese_chars", 1);
    add_tensors(kind == TINY_ADAPTERS ? &model->base : &model->own, ENCODER, seed);
    add_tensors(&model->own, kind == TINY_FLAT ? CLASSIFIER : DECODERS, seed);
    if (kind == TINY_FLAT) {
        json_object_set_new(model->settings, "tokenizer.json",
                            json_pack("{s{ss} s{ss} s{ss ss s{si si si si}}}", "normalizer", "type", "BertNormalizer",
                                      "pre_tokenizer", "type", "BertPreTokenizer", "model", "unk_token", "[UNK]",
                                      "continuing_subword_prefix", "##", "vocab", "[UNK]", 1, "[CLS]", 2, "[SEP]", 3,
                                      "a", 4));
        return model;
    }
    model->vocabulary = VOCABULARY;
    json_t *description = json_loads(DESCRIPTION, 0, NULL);
    json_object_set_new(model->settings, "headtail.json", description);
    if (kind == TINY_ADAPTERS) {
        add_tensors(&model->own, ADAPTERS, seed);
        json_object_set_new(description, "base", base_of(&model->base));
    }
    return model;
}

void tiny_model_free(tiny_model *model) {
    json_decref(model->settings);
    json_decref(model->own.header);
    json_decref(model->base.header);
    free(model);
}

char *tiny_weights_file(const tiny_weights *weights, size_t *length) {
    uint64_t header_length = json_dumpb(weights->header, NULL, 0, JSON_COMPACT);
    *length = sizeof header_length + header_length + weights->length;
    char *file = malloc(*length);
    assert_non_null(file);
    memcpy(file, &header_length, sizeof header_length);
    json_dumpb(weights->header, file + sizeof header_length, header_length, JSON_COMPACT);
    memcpy(file + sizeof header_length + header_length, weights->data, weights->length);
    return file;
}
