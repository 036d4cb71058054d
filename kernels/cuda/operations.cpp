/* The operations of a program. None runs anything: each adds a step, with copies of its arguments, to the plan. */
#include "kernels/cuda/operations.h"

#include "kernels/cuda/slot.h"

namespace ht {
namespace {

template <class Step>
void add_step(ht_slot *slot, const Step &step) {
    slot->guarded([&] { slot->recording().add(step); });
}

/* Most of our kernels take fp16 or fp32 in any buffer. The libraries and the fused kernels need one type. */
void expect_numbers(ht_slot *slot, Number number, std::initializer_list<const ht_buffer *> buffers) {
    slot->guarded([&] {
        for (const ht_buffer *buffer : buffers) {
            if (buffer->values.number != number) {
                fail("the program mixes up logits and values, in a buffer of %d columns", buffer->values.columns);
            }
        }
    });
}

Norm vectors_of(ht_norm norm) {
    return {norm.gain->values, norm.bias->values};
}

void record_embed(ht_slot *slot, ht_buffer *out, const ht_table *pieces, const ht_table *positions, ht_norm norm) {
    add_step(slot, [=](const Pass &pass) {
        embed(pass, out->values, pieces->values, positions->values, vectors_of(norm), norm.epsilon);
    });
}

void record_precise_linear(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix,
                           ht_activation activation) {
    add_step(slot, [=](const Pass &pass) {
        precise_linear(pass, in->rows, out->values, in->values, matrix->weights, matrix->bias);
        if (activation == HT_ACTIVATION_GELU) {
            apply_gelu(pass, in->rows, out->values);
        }
    });
}

void record_linear(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix,
                   ht_activation activation) {
    if (matrix->precise) {
        record_precise_linear(slot, out, in, matrix, activation);
        return;
    }
    expect_numbers(slot, matrix->weights.number, {out, in});
    Product product{in->rows, out->values, in->values, matrix->weights, matrix->epilogue_bias, activation};
    add_step(slot, [=](const Pass &pass) { slot->matmul().multiply(pass, product); });
}

/* The bias is added with the residual, in fp32. */
void record_linear_add_norm(ht_slot *slot, ht_buffer *state, const ht_buffer *in, const ht_matrix *matrix,
                            const ht_buffer *residual, const ht_vector *carry, ht_norm norm) {
    Rows scratch = slot->scratch(state->values.columns);
    expect_numbers(slot, scratch.number, {state, in, residual});
    Product product{in->rows, scratch, in->values, matrix->weights, nullptr, HT_ACTIVATION_NONE};
    add_step(slot, [=](const Pass &pass) {
        slot->matmul().multiply(pass, product);
        add_norm(pass, in->rows, state->values, scratch, matrix->bias, residual->values, carry->values,
                 vectors_of(norm), norm.epsilon);
    });
}

void record_attention(ht_slot *slot, ht_buffer *out, const ht_buffer *qkv, int heads) {
    add_step(slot, [=](const Pass &pass) { attention(pass, qkv->rows, out->values, qkv->values, heads); });
}

void record_pool_words(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_pooling pooling) {
    add_step(slot, [=](const Pass &pass) { pool_words(pass, out->values, in->values, pooling); });
}

void record_layer_norm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_norm norm) {
    add_step(slot, [=](const Pass &pass) {
        layer_norm(pass, in->rows, out->values, in->values, vectors_of(norm), norm.epsilon);
    });
}

void record_lstm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_lstm *lstm) {
    slot->guarded([&] {
        LstmRunner *runner = &slot->runner(lstm);
        Plan &plan = slot->recording();
        plan.add([=](const Pass &pass) { to_lstm_order(pass, runner->in, in->values); });
        plan.add_uncaptured([=](const Pass &pass) { runner->run(slot->on_host(pass), pass.batch); });
        plan.add([=](const Pass &pass) { from_lstm_order(pass, out->values, runner->out); });
    });
}

void record_tag_gaps(ht_slot *slot, ht_buffer *gaps, const ht_buffer *scores, const ht_vector *transitions) {
    expect_numbers(slot, Number::FP32, {gaps, scores});
    Counters *counters = slot->sink({}).counters;
    add_step(slot,
             [=](const Pass &pass) { tag_gaps(pass, gaps->values, scores->values, transitions->values, counters); });
}

void record_link_tails(ht_slot *slot, const ht_tail_inputs *inputs, ht_selection selection) {
    Tails tails{inputs->heads->values,  inputs->shifts->values, inputs->gains->values,
                inputs->normed->values, inputs->tail->values,   inputs->distance->values};
    int distances = inputs->distances;
    add_step(slot, [=](const Pass &pass) { link_tails(pass, tails, distances, slot->sink(selection)); });
}

void record_classify_regions(ht_slot *slot, const ht_region_inputs *inputs, ht_selection selection) {
    Regions regions{inputs->queries->values,
                    inputs->keys->values,
                    inputs->head_scores->values,
                    inputs->gaps->values,
                    inputs->heads->values,
                    inputs->tails->values,
                    inputs->insides->values,
                    inputs->width->values,
                    inputs->classifier->values,
                    inputs->classifier_bias->values,
                    inputs->longest,
                    inputs->types};
    bool keep_unconnected = inputs->keep_unconnected;
    add_step(slot, [=](const Pass &pass) { classify_regions(pass, regions, keep_unconnected, slot->sink(selection)); });
}

void record_label_words(ht_slot *slot, const ht_buffer *logits, ht_selection selection) {
    expect_numbers(slot, Number::FP32, {logits});
    add_step(slot, [=](const Pass &pass) { label_words(pass, logits->values, slot->sink(selection)); });
}

} // namespace

void add_operations(ht_ops &ops) {
    ops.embed = record_embed;
    ops.linear = record_linear;
    ops.linear_add_norm = record_linear_add_norm;
    ops.attention = record_attention;
    ops.pool_words = record_pool_words;
    ops.layer_norm = record_layer_norm;
    ops.lstm = record_lstm;
    ops.tag_gaps = record_tag_gaps;
    ops.link_tails = record_link_tails;
    ops.classify_regions = record_classify_regions;
    ops.label_words = record_label_words;
}

} // namespace ht
