/* All that is linear is done once for each word, so that a pair costs one dot product and a region one small layer:
 * the biaffine matrix goes onto the heads, and the region's first layer is cut into its head, tail and inside parts. */
#include "engine/network/hit.h"

#include <string.h>

enum { BOTH_READERS = HT_READ_BY_PRODUCT | HT_READ_AS_VALUES, LSTM_GATES = 4 };

static ht_buffer_id plan(ht_loader *loader, int columns, unsigned readers) {
    return ht_plan_buffer(loader, HT_ROWS_WORDS, columns, readers);
}

static void load_attention(ht_hit *self, ht_loader *loader) {
    ht_hit_detector *detector = &self->detector;
    int d = self->words.width;
    detector->states = self->words.buffer;
    if (self->config->attention_layers == 0) {
        return;
    }
    for (int i = 0; i < self->config->attention_layers; i++) {
        ht_loader_enter(loader, "decoders.%s.attention.%d.", self->config->name, i);
        if (d % self->config->attention_heads != 0) {
            ht_loader_refuse(loader, "qkv.weight", "does not divide into the attention_heads of headtail.json");
        }
        detector->layers[i].qkv = ht_load_matrix(loader, "qkv", 3 * d, d, HT_MATRIX_FAST);
        detector->layers[i].output = ht_load_matrix(loader, "output", d, d, HT_MATRIX_FAST);
        ht_linear norm = ht_read_linear(loader, "norm", d, 1);
        detector->layers[i].norm = ht_put_norm(loader, norm.weights, norm.bias, d);
    }
    detector->ones = ht_put_vector(loader, ht_fill_floats(loader, d, 1), d);
    detector->qkv = plan(loader, 3 * d, HT_READ_AS_VALUES);
    detector->context = plan(loader, d, HT_READ_BY_PRODUCT);
    detector->states = plan(loader, d, BOTH_READERS);
}

static void load_pair_scorer(ht_hit_detector *detector, ht_loader *loader, int d) {
    int p = ht_loader_shape(loader, "head.weight").rows;
    detector->head = ht_load_matrix(loader, "head", p, d, HT_MATRIX_FAST);
    detector->tail = ht_load_matrix(loader, "tail", p, d, HT_MATRIX_FAST);
    detector->biaffine = ht_load_matrix(loader, "biaffine", p, p, HT_MATRIX_FAST);
    ht_linear head_score = {.weights = ht_read_floats(loader, "head_score", p, 1), .shape = {1, p}};
    detector->head_score = ht_put_matrix(loader, head_score, HT_MATRIX_PRECISE);
    detector->longest = ht_loader_shape(loader, "width").rows;
    detector->width = ht_load_vector(loader, "width", detector->longest, 1);

    detector->starts = plan(loader, p, BOTH_READERS);
    detector->queries = plan(loader, p, HT_READ_AS_VALUES);
    detector->keys = plan(loader, p, HT_READ_AS_VALUES);
    detector->head_scores = plan(loader, 1, HT_READ_AS_LOGITS);
}

static float *read_lstm_part(ht_loader *loader, const char *part, int layer, bool reverse, int rows, int columns) {
    char name[64];
    snprintf(name, sizeof name, "lstm.%s_l%d%s", part, layer, reverse ? "_reverse" : "");
    return ht_read_floats(loader, name, rows, columns);
}

static ht_lstm *load_lstm(ht_loader *loader, int layer, int inputs, int hidden) {
    int gates = LSTM_GATES * hidden;
    ht_lstm_direction directions[2];
    for (int reverse = 0; reverse < 2; reverse++) {
        directions[reverse].input = read_lstm_part(loader, "weight_ih", layer, reverse, gates, inputs);
        directions[reverse].recurrent = read_lstm_part(loader, "weight_hh", layer, reverse, gates, hidden);
        float *bias = read_lstm_part(loader, "bias_ih", layer, reverse, gates, 1);
        const float *second_bias = read_lstm_part(loader, "bias_hh", layer, reverse, gates, 1);
        for (int i = 0; !loader->failed && i < gates; i++) {
            bias[i] += second_bias[i];
        }
        directions[reverse].bias = bias;
    }
    return ht_put_lstm(loader, directions, inputs, hidden);
}

static void load_tagger(ht_hit_tagger *tagger, ht_loader *loader, int layers, int d) {
    int hidden = ht_loader_shape(loader, "lstm.weight_hh_l0").columns;
    tagger->width = 2 * hidden;
    for (int i = 0; i < layers; i++) {
        tagger->layers[i] = load_lstm(loader, i, i == 0 ? d : tagger->width, hidden);
        tagger->states[i] = plan(loader, tagger->width, BOTH_READERS);
    }
    tagger->gap = ht_load_matrix(loader, "gap", 2, tagger->width, HT_MATRIX_PRECISE);
    tagger->transitions = ht_load_vector(loader, "transitions", 2, 2);
    tagger->scores = plan(loader, 2, HT_READ_AS_LOGITS);
    tagger->gaps = plan(loader, 1, HT_READ_AS_LOGITS);
}

/* The layer's bias goes with its first columns. */
static ht_matrix *put_columns(ht_loader *loader, ht_linear whole, int first, int count) {
    ht_linear part = {.bias = first == 0 ? whole.bias : NULL, .shape = {whole.shape.rows, count}};
    part.weights = ht_fill_floats(loader, (size_t)part.shape.rows * count, 0);
    for (size_t r = 0; !loader->failed && r < (size_t)part.shape.rows; r++) {
        memcpy(part.weights + r * count, whole.weights + r * whole.shape.columns + first, count * sizeof(float));
    }
    return ht_put_matrix(loader, part, HT_MATRIX_FAST);
}

static void load_classifier(ht_hit_classifier *classifier, ht_loader *loader, int types, int d, int inside_width) {
    int m = ht_loader_shape(loader, "region.weight").rows;
    ht_linear region = ht_read_linear(loader, "region", m, 2 * d + inside_width);
    classifier->from_head = put_columns(loader, region, 0, d);
    classifier->from_tail = put_columns(loader, region, d, d);
    classifier->from_inside = put_columns(loader, region, 2 * d, inside_width);
    classifier->weights = ht_load_vector(loader, "classifier.weight", 1 + types, m);
    classifier->bias = ht_load_vector(loader, "classifier.bias", 1 + types, 1);
    classifier->heads = plan(loader, m, HT_READ_AS_VALUES);
    classifier->tails = plan(loader, m, HT_READ_AS_VALUES);
    classifier->insides = plan(loader, m, HT_READ_AS_VALUES);
}

void ht_hit_load(ht_hit *self, ht_loader *loader, const ht_decoder_config *config, ht_word_states words) {
    self->config = config;
    self->words = words;
    load_attention(self, loader);
    ht_loader_enter(loader, "decoders.%s.", config->name);
    load_pair_scorer(&self->detector, loader, words.width);
    load_tagger(&self->tagger, loader, config->lstm_layers, words.width);
    load_classifier(&self->classifier, loader, config->type_count, words.width, self->tagger.width);
}

static void apply(ht_pass pass, ht_buffer_id out, const ht_matrix *matrix, ht_buffer_id in, ht_activation activation) {
    pass.ops->linear(pass.slot, pass.buffers[out], pass.buffers[in], matrix, activation);
}

static void detect_pairs(const ht_hit *self, ht_pass pass) {
    const ht_hit_detector *detector = &self->detector;
    ht_buffer *const *buffers = pass.buffers;
    ht_buffer_id in = self->words.buffer;
    for (int i = 0; i < self->config->attention_layers; i++, in = detector->states) {
        apply(pass, detector->qkv, detector->layers[i].qkv, in, HT_ACTIVATION_NONE);
        pass.ops->attention(pass.slot, buffers[detector->context], buffers[detector->qkv],
                            self->config->attention_heads);
        pass.ops->linear_add_norm(pass.slot, buffers[detector->states], buffers[detector->context],
                                  detector->layers[i].output, buffers[in], detector->ones, detector->layers[i].norm);
    }
    apply(pass, detector->starts, detector->head, detector->states, HT_ACTIVATION_GELU); /* (words, p) */
    apply(pass, detector->keys, detector->tail, detector->states, HT_ACTIVATION_GELU);   /* (words, p) */
    apply(pass, detector->queries, detector->biaffine, detector->starts, HT_ACTIVATION_NONE);
    apply(pass, detector->head_scores, detector->head_score, detector->starts, HT_ACTIVATION_NONE);
}

/* Returns the last LSTM layer's states, (words, 2h). */
static ht_buffer_id tag_gaps(const ht_hit *self, ht_pass pass) {
    const ht_hit_tagger *tagger = &self->tagger;
    ht_buffer_id in = self->words.buffer;
    for (int i = 0; i < self->config->lstm_layers; in = tagger->states[i++]) {
        pass.ops->lstm(pass.slot, pass.buffers[tagger->states[i]], pass.buffers[in], tagger->layers[i]);
    }
    apply(pass, tagger->scores, tagger->gap, in, HT_ACTIVATION_NONE);
    pass.ops->tag_gaps(pass.slot, pass.buffers[tagger->gaps], pass.buffers[tagger->scores], tagger->transitions);
    return in;
}

void ht_hit_run(const ht_hit *self, ht_pass pass, ht_selection selection, bool keep_unconnected) {
    const ht_hit_detector *detector = &self->detector;
    const ht_hit_classifier *classifier = &self->classifier;
    detect_pairs(self, pass);
    ht_buffer_id gap_states = tag_gaps(self, pass);

    apply(pass, classifier->heads, classifier->from_head, detector->states, HT_ACTIVATION_NONE); /* (words, m) */
    apply(pass, classifier->tails, classifier->from_tail, detector->states, HT_ACTIVATION_NONE);
    apply(pass, classifier->insides, classifier->from_inside, gap_states, HT_ACTIVATION_NONE);
    ht_region_inputs inputs = {
        .queries = pass.buffers[detector->queries],
        .keys = pass.buffers[detector->keys],
        .head_scores = pass.buffers[detector->head_scores],
        .gaps = pass.buffers[self->tagger.gaps],
        .heads = pass.buffers[classifier->heads],
        .tails = pass.buffers[classifier->tails],
        .insides = pass.buffers[classifier->insides],
        .width = detector->width,
        .classifier = classifier->weights,
        .classifier_bias = classifier->bias,
        .longest = detector->longest,
        .types = self->config->type_count,
        .keep_unconnected = keep_unconnected,
    };
    pass.ops->classify_regions(pass.slot, &inputs, selection);
}
