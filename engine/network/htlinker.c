/* The paper normalises every word again for every head: tail(γ ⊙ norm(H[i]) + β), a heads × words × d tensor. The tail
 * layer is linear, so that is (γ ⊙ norm(H[i])) × tailᵀ + tail(β). Words are normalised once, and tail(β), with
 * β = shift(H[k]), is a single small matrix on H[k]. */
#include "engine/network/htlinker.h"

/* The layer that gives outer(inner(x)). It takes over outer's bias. */
static ht_linear compose(ht_loader *loader, ht_linear outer, ht_linear inner) {
    ht_linear both = {.bias = outer.bias, .shape = {outer.shape.rows, inner.shape.columns}};
    both.weights = ht_fill_floats(loader, (size_t)both.shape.rows * both.shape.columns, 0);
    if (!loader->failed) {
        ht_add_product(both.weights, both.shape, outer.weights, inner.weights, inner.shape.rows);
        ht_add_product(both.bias, (ht_shape){both.shape.rows, 1}, outer.weights, inner.bias, inner.shape.rows);
    }
    return both;
}

void ht_htlinker_load(ht_htlinker *self, ht_loader *loader, const ht_decoder_config *config, ht_word_states words) {
    int d = words.width;
    int types = config->type_count;
    ht_loader_enter(loader, "decoders.%s.", config->name);
    self->head = ht_load_matrix(loader, "head", 1, d, HT_MATRIX_PRECISE);
    self->gain = ht_load_matrix(loader, "gain", d, d, HT_MATRIX_FAST);
    ht_linear tail = ht_read_linear(loader, "tail", types, d);
    self->tail = ht_put_vector(loader, tail.weights, types * d);
    self->shift =
        ht_put_matrix(loader, compose(loader, tail, ht_read_linear(loader, "shift", d, d)), HT_MATRIX_PRECISE);
    self->distances = ht_loader_shape(loader, "distance").rows;
    self->distance = ht_load_vector(loader, "distance", self->distances, types);
    const float *ones = ht_fill_floats(loader, d, 1);
    self->plain_norm = ht_put_norm(loader, ones, ht_fill_floats(loader, d, 0), d);

    self->words = words.buffer;
    self->heads = ht_plan_buffer(loader, HT_ROWS_WORDS, 1, HT_READ_AS_LOGITS);
    self->gains = ht_plan_buffer(loader, HT_ROWS_WORDS, d, HT_READ_AS_VALUES);
    self->shifts = ht_plan_buffer(loader, HT_ROWS_WORDS, types, HT_READ_AS_LOGITS);
    self->normed = ht_plan_buffer(loader, HT_ROWS_WORDS, d, HT_READ_AS_VALUES);
}

void ht_htlinker_run(const ht_htlinker *self, ht_pass pass, ht_selection selection) {
    const ht_buffer *words = pass.buffers[self->words]; /* (words, d) */
    ht_buffer *heads = pass.buffers[self->heads];       /* (words, 1) */
    ht_buffer *gains = pass.buffers[self->gains];       /* (words, d) */
    ht_buffer *shifts = pass.buffers[self->shifts];     /* (words, types) */
    ht_buffer *normed = pass.buffers[self->normed];     /* (words, d) */

    pass.ops->linear(pass.slot, heads, words, self->head, HT_ACTIVATION_NONE);
    pass.ops->linear(pass.slot, gains, words, self->gain, HT_ACTIVATION_NONE);
    pass.ops->linear(pass.slot, shifts, words, self->shift, HT_ACTIVATION_NONE);
    pass.ops->layer_norm(pass.slot, normed, words, self->plain_norm);
    ht_tail_inputs inputs = {
        .heads = heads,
        .shifts = shifts,
        .gains = gains,
        .normed = normed,
        .tail = self->tail,
        .distance = self->distance,
        .distances = self->distances,
    };
    pass.ops->link_tails(pass.slot, &inputs, selection);
}
