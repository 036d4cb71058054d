#include "tests/unit/kernels/problems.h"

#include <math.h>

enum { PROBE_WIDTH = 32, BOTH = HT_READ_BY_PRODUCT | HT_READ_AS_VALUES, DISTANCES = 9, LONGEST_SPAN = 11 };

/* An output is checked twice: as values, and through a product, the probe, which reads its other form. */

static void new_probe(rig *self, int columns) {
    self->matrices[RIG_PARTS - 1] = rig_matrix(self, PROBE_WIDTH, columns, true, false);
}

static void new_probed_output(rig *self, ht_rows rows, int columns, bool after_product) {
    rig_output(self, rows, columns, BOTH, after_product);
    rig_output(self, rows, PROBE_WIDTH, HT_READ_AS_VALUES, true);
}

static ht_buffer *in(const rig *self, int index) {
    return self->inputs[index].buffer;
}

static ht_buffer *out(const rig *self) {
    return self->outputs[0].buffer;
}

static void probe(ht_slot *slot, const rig *self) {
    self->ops->linear(slot, self->outputs[1].buffer, out(self), self->matrices[RIG_PARTS - 1], HT_ACTIVATION_NONE);
}

static void run_embed(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->embed(slot, out(self), self->tables[0], self->tables[1], self->norm);
    probe(slot, self);
}

void problem_embed(rig *self, problem_shape shape) {
    self->tables[0] = rig_table(self, RIG_VOCABULARY, shape.width);
    self->tables[1] = rig_table(self, RIG_LONGEST, shape.width);
    self->norm = rig_norm(self, shape.width);
    new_probe(self, shape.width);
    new_probed_output(self, HT_ROWS_PIECES, shape.width, true); /* A table may be rounded as a matrix is. */
    self->program = run_embed;
}

static void run_linear(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->linear(slot, out(self), in(self, 0), self->matrices[0], self->choice);
    if (self->output_count > 1) {
        probe(slot, self);
    }
}

void problem_linear(rig *self, problem_shape shape) {
    self->matrices[0] = rig_matrix(self, shape.other, shape.width, shape.width % 2 == 0, false);
    new_probe(self, shape.other);
    float *values = rig_input(self, HT_ROWS_PIECES, shape.width, HT_READ_BY_PRODUCT, 2)->values;
    for (int c = 0; c < shape.width; c++) {
        /* Rows of zeros, of one sign, and far larger than their neighbours. */
        values[c] = 0;
        values[shape.width + c] = 1;
        values[2 * shape.width + c] = -fabsf(values[2 * shape.width + c]);
        values[3 * shape.width + c] *= 50;
    }
    new_probed_output(self, HT_ROWS_PIECES, shape.other, true);
    self->choice = shape.choice;
    self->program = run_linear;
}

static void run_gelu_for_product(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->linear(slot, self->buffers[0], in(self, 0), self->matrices[0], HT_ACTIVATION_GELU);
    self->ops->linear(slot, out(self), self->buffers[0], self->matrices[RIG_PARTS - 1], HT_ACTIVATION_NONE);
}

void problem_gelu_for_product(rig *self, problem_shape shape) {
    self->matrices[0] = rig_matrix(self, shape.other, shape.width, true, false);
    new_probe(self, shape.other);
    float *values = rig_input(self, HT_ROWS_PIECES, shape.width, HT_READ_BY_PRODUCT, 2)->values;
    for (int c = 0; c < shape.width; c++) {
        values[c] *= 30; /* Far out on both of GELU's arms. */
    }
    self->buffers[0] = rig_buffer(self, HT_ROWS_PIECES, shape.other, HT_READ_BY_PRODUCT);
    rig_output(self, HT_ROWS_PIECES, PROBE_WIDTH, HT_READ_AS_VALUES, true);
    self->program = run_gelu_for_product;
}

void problem_precise_linear(rig *self, problem_shape shape) {
    self->matrices[0] = rig_matrix(self, shape.count, shape.width, true, true);
    rig_input(self, HT_ROWS_WORDS, shape.width, HT_READ_AS_VALUES, 2);
    rig_output(self, HT_ROWS_WORDS, shape.count, HT_READ_AS_LOGITS, false);
    self->choice = HT_ACTIVATION_NONE;
    self->program = run_linear;
}

static void run_linear_add_norm(ht_slot *slot, const void *context) {
    const rig *self = context;
    const ht_buffer *residual = in(self, 1);
    if (self->choice) {
        self->ops->layer_norm(slot, out(self), residual, self->norm);
        residual = out(self);
    }
    self->ops->linear_add_norm(slot, out(self), in(self, 0), self->matrices[0], residual, self->vector, self->norm);
    probe(slot, self);
}

void problem_linear_add_norm(rig *self, problem_shape shape) {
    self->matrices[0] = rig_matrix(self, shape.other, shape.width, true, false);
    self->vector = rig_vector(self, shape.other, 1, 0.7F);
    self->norm = rig_norm(self, shape.other);
    new_probe(self, shape.other);
    rig_input(self, HT_ROWS_PIECES, shape.width, HT_READ_BY_PRODUCT, 1);
    rig_input(self, HT_ROWS_PIECES, shape.other, HT_READ_AS_VALUES, 2);
    new_probed_output(self, HT_ROWS_PIECES, shape.other, true);
    self->choice = shape.choice;
    self->program = run_linear_add_norm;
}

static void run_attention(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->attention(slot, out(self), in(self, 0), self->choice);
    probe(slot, self);
}

void problem_attention(rig *self, problem_shape shape) {
    int width = shape.width * shape.count;
    new_probe(self, width);
    float *values = rig_input(self, shape.choice, 3 * width, HT_READ_AS_VALUES, 2)->values;
    for (int c = 0; c < width; c++) {
        values[c] *= 40; /* A query whose scores overflow exp() unless the highest is taken off. */
    }
    new_probed_output(self, shape.choice, width, false);
    self->choice = shape.count;
    self->program = run_attention;
}

static void run_attention_for_product(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->attention(slot, self->buffers[0], in(self, 0), self->choice);
    self->ops->linear(slot, out(self), self->buffers[0], self->matrices[RIG_PARTS - 1], HT_ACTIVATION_NONE);
}

void problem_attention_for_product(rig *self, problem_shape shape) {
    int width = shape.width * shape.count;
    new_probe(self, width);
    rig_input(self, HT_ROWS_PIECES, 3 * width, HT_READ_AS_VALUES, 3);
    self->buffers[0] = rig_buffer(self, HT_ROWS_PIECES, width, HT_READ_BY_PRODUCT);
    rig_output(self, HT_ROWS_PIECES, PROBE_WIDTH, HT_READ_AS_VALUES, true);
    self->choice = shape.count;
    self->program = run_attention_for_product;
}

static void run_pool_words(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->pool_words(slot, out(self), in(self, 0), self->choice);
    probe(slot, self);
}

void problem_pool_words(rig *self, problem_shape shape) {
    new_probe(self, shape.width);
    rig_input(self, HT_ROWS_PIECES, shape.width, HT_READ_AS_VALUES, 2);
    new_probed_output(self, HT_ROWS_WORDS, shape.width, false);
    self->choice = shape.choice;
    self->program = run_pool_words;
}

static void run_layer_norm(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->layer_norm(slot, out(self), in(self, 0), self->norm);
    probe(slot, self);
}

void problem_layer_norm(rig *self, problem_shape shape) {
    self->norm = rig_norm(self, shape.width);
    new_probe(self, shape.width);
    float *values = rig_input(self, HT_ROWS_WORDS, shape.width, HT_READ_AS_VALUES, 2)->values;
    for (int c = 0; c < shape.width; c++) {
        /* A row in which epsilon counts, and one whose mean does. */
        values[c] *= 0.01F;
        values[shape.width + c] += 4;
    }
    new_probed_output(self, HT_ROWS_WORDS, shape.width, false);
    self->program = run_layer_norm;
}

static void run_lstm(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->lstm(slot, out(self), in(self, 0), self->lstm);
    probe(slot, self);
}

void problem_lstm(rig *self, problem_shape shape) {
    self->lstm = rig_lstm(self, shape.width, shape.other);
    new_probe(self, 2 * shape.other);
    rig_input(self, HT_ROWS_WORDS, shape.width, HT_READ_BY_PRODUCT, 2);
    new_probed_output(self, HT_ROWS_WORDS, 2 * shape.other, true);
    self->program = run_lstm;
}

static void run_tag_gaps(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->tag_gaps(slot, out(self), in(self, 0), self->vector);
}

void problem_tag_gaps(rig *self, problem_shape shape) {
    float spread = shape.choice ? 0 : 1;
    self->vector = rig_vector(self, 4, 0, spread);
    rig_input(self, HT_ROWS_WORDS, 2, HT_READ_AS_LOGITS, 2 * spread);
    rig_output(self, HT_ROWS_WORDS, 1, HT_READ_AS_LOGITS, false);
    self->program = run_tag_gaps;
}

static void run_link_tails(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->link_tails(slot, &self->tails, self->selection);
}

void problem_link_tails(rig *self, problem_shape shape) {
    ht_tail_inputs *tails = &self->tails;
    tails->tail = rig_vector(self, shape.count * shape.width, 0, 2 / sqrtf(shape.width));
    tails->distance = rig_vector(self, DISTANCES * shape.count, 0, 1);
    tails->distances = DISTANCES;
    tails->heads = rig_input(self, HT_ROWS_WORDS, 1, HT_READ_AS_LOGITS, 2)->buffer;
    tails->shifts = rig_input(self, HT_ROWS_WORDS, shape.count, HT_READ_AS_LOGITS, 1)->buffer;
    tails->gains = rig_input(self, HT_ROWS_WORDS, shape.width, HT_READ_AS_VALUES, 1)->buffer;
    tails->normed = rig_input(self, HT_ROWS_WORDS, shape.width, HT_READ_AS_VALUES, 2)->buffer;
    self->selection = (ht_selection){.decoder = 3, .gate = 0.7F, .floor = 0.8F};
    self->program = run_link_tails;
}

static void run_classify_regions(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->classify_regions(slot, &self->regions, self->selection);
}

void problem_classify_regions(rig *self, problem_shape shape) {
    ht_region_inputs *regions = &self->regions;
    *regions = (ht_region_inputs){.longest = LONGEST_SPAN, .types = shape.count, .keep_unconnected = shape.choice};
    regions->width = rig_vector(self, LONGEST_SPAN, 0, 1);
    regions->classifier = rig_vector(self, (1 + shape.count) * shape.other, 0, 3 / sqrtf(shape.other));
    regions->classifier_bias = rig_vector(self, 1 + shape.count, 0, 1);
    regions->head_scores = rig_input(self, HT_ROWS_WORDS, 1, HT_READ_AS_LOGITS, 1)->buffer;
    regions->queries = rig_input(self, HT_ROWS_WORDS, shape.width, HT_READ_AS_VALUES, 3 / sqrtf(shape.width))->buffer;
    regions->keys = rig_input(self, HT_ROWS_WORDS, shape.width, HT_READ_AS_VALUES, 1)->buffer;
    regions->heads = rig_input(self, HT_ROWS_WORDS, shape.other, HT_READ_AS_VALUES, 1)->buffer;
    regions->tails = rig_input(self, HT_ROWS_WORDS, shape.other, HT_READ_AS_VALUES, 1)->buffer;
    regions->insides = rig_input(self, HT_ROWS_WORDS, shape.other, HT_READ_AS_VALUES, 2)->buffer;
    rig_rows *gaps = rig_input(self, HT_ROWS_WORDS, 1, HT_READ_AS_LOGITS, 1);
    for (int w = 0; w < RIG_PIECES; w++) {
        gaps->values[w] = gaps->values[w] > -0.6F;
    }
    regions->gaps = gaps->buffer;
    self->selection = (ht_selection){.decoder = 1, .gate = 0.5F, .floor = -2};
    self->program = run_classify_regions;
}

static void run_label_words(ht_slot *slot, const void *context) {
    const rig *self = context;
    self->ops->label_words(slot, in(self, 0), self->selection);
}

void problem_label_words(rig *self, problem_shape shape) {
    float *values = rig_input(self, HT_ROWS_WORDS, shape.count, HT_READ_AS_LOGITS, 4)->values;
    for (int c = 0; c < shape.count; c++) {
        values[c] = 200; /* Equal, and too large for exp(). */
    }
    self->selection = (ht_selection){.decoder = 2, .gate = -INFINITY, .floor = shape.choice ? INFINITY : -2.5F};
    self->program = run_label_words;
}

enum { STATE, QKV, CONTEXT, INNER, WORDS, RECURRED };

static void run_whole_model(ht_slot *slot, const void *context) {
    const rig *self = context;
    const ht_ops *ops = self->ops;
    ht_buffer *const *buffers = self->buffers;
    ht_buffer *state = buffers[STATE];
    ops->layer_norm(slot, state, in(self, 0), self->norm);
    ops->linear(slot, buffers[QKV], state, self->matrices[0], HT_ACTIVATION_NONE);
    ops->attention(slot, buffers[CONTEXT], buffers[QKV], self->choice);
    ops->linear_add_norm(slot, state, buffers[CONTEXT], self->matrices[1], state, self->vector, self->norm);
    ops->linear(slot, buffers[INNER], state, self->matrices[2], HT_ACTIVATION_GELU);
    ops->linear_add_norm(slot, state, buffers[INNER], self->matrices[3], state, self->vector, self->norm);
    ops->pool_words(slot, buffers[WORDS], state, HT_POOL_MEAN);
    ops->lstm(slot, buffers[RECURRED], buffers[WORDS], self->lstm);
    ops->linear(slot, out(self), buffers[RECURRED], self->matrices[4], HT_ACTIVATION_NONE);
    ops->label_words(slot, out(self), self->selection);
}

void problem_whole_model(rig *self, problem_shape shape) {
    enum { HIDDEN = 32, LABELS = 5 };
    int width = shape.width * shape.count;
    self->matrices[0] = rig_matrix(self, 3 * width, width, true, false);
    self->matrices[1] = rig_matrix(self, width, width, true, false);
    self->matrices[2] = rig_matrix(self, shape.other, width, true, false);
    self->matrices[3] = rig_matrix(self, width, shape.other, true, false);
    self->matrices[4] = rig_matrix(self, LABELS, 2 * HIDDEN, true, true);
    self->lstm = rig_lstm(self, width, HIDDEN);
    self->vector = rig_vector(self, width, 1, 0.5F);
    self->norm = rig_norm(self, width);
    rig_input(self, HT_ROWS_PIECES, width, HT_READ_AS_VALUES, 1);
    self->buffers[STATE] = rig_buffer(self, HT_ROWS_PIECES, width, BOTH);
    self->buffers[QKV] = rig_buffer(self, HT_ROWS_PIECES, 3 * width, HT_READ_AS_VALUES);
    self->buffers[CONTEXT] = rig_buffer(self, HT_ROWS_PIECES, width, HT_READ_BY_PRODUCT);
    self->buffers[INNER] = rig_buffer(self, HT_ROWS_PIECES, shape.other, HT_READ_BY_PRODUCT);
    self->buffers[WORDS] = rig_buffer(self, HT_ROWS_WORDS, width, HT_READ_BY_PRODUCT);
    self->buffers[RECURRED] = rig_buffer(self, HT_ROWS_WORDS, 2 * HIDDEN, HT_READ_AS_VALUES);
    rig_output(self, HT_ROWS_WORDS, LABELS, HT_READ_AS_LOGITS, true);
    self->selection = (ht_selection){.gate = -INFINITY, .floor = -INFINITY};
    self->choice = shape.count;
    self->program = run_whole_model;
}
