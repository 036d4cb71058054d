#include "tests/unit/kernels/conformance.h"

#include "tests/unit/kernels/problems.h"
#include "tests/unit/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM_FOR_ALL = 16384, POISONED_SENTENCE = 2 };

typedef struct trial trial;

typedef struct {
    const char *name;
    CMUnitTestFunction check;
    problem problem;
    problem_shape shape;
} entry;

struct trial {
    const conformance_subject *subject;
    const entry *entry;
};

static int rounded_up(int width, int multiple) {
    return multiple ? (width + multiple - 1) / multiple * multiple : width;
}

static rig *set_up(const trial *self, bool reference, int min_candidates) {
    const conformance_subject *subject = self->subject;
    problem_shape shape = self->entry->shape;
    bool has_heads = self->entry->problem == problem_attention || self->entry->problem == problem_whole_model;
    shape.width = rounded_up(shape.width, has_heads && subject->usual_heads_only ? 32 : subject->width_multiple);
    shape.other = rounded_up(shape.other, subject->width_multiple);
    ht_backend_options options = reference ? (ht_backend_options){.threads = 1} : subject->options;
    options.min_candidates = min_candidates;
    rig *made = rig_new(reference ? ht_reference_ops() : subject->ops, options);
    self->entry->problem(made, shape);
    return made;
}

static void expect_close_rows(const rig_rows *found, const rig_rows *expected, int first, int end, float tolerance) {
    for (int r = first; r < end; r++) {
        const float *row = expected->values + (size_t)r * expected->columns;
        float largest = 1;
        for (int c = 0; c < expected->columns; c++) {
            largest = fmaxf(largest, fabsf(row[c]));
        }
        for (int c = 0; c < expected->columns; c++) {
            float value = found->values[(size_t)r * found->columns + c];
            if (!(fabsf(value - row[c]) <= tolerance * largest)) {
                fail_msg("row %d, column %d of %d is %g, not %g", r, c, found->columns, value, row[c]);
            }
        }
    }
}

static void expect_close_outputs(const trial *self, const rig *found, const rig *expected, int first, int end) {
    for (int i = 0; i < expected->output_count; i++) {
        const rig_rows *output = &expected->outputs[i];
        expect_close_rows(&found->outputs[i], output, rig_start(expected, output->rows, first),
                          rig_start(expected, output->rows, end),
                          output->after_product ? self->subject->product_tolerance : self->subject->tolerance);
    }
}

/* Only a candidate that is within the margin of a threshold may be missing. */
static void expect_candidates_in(const rig *some, const rig *others, float margin) {
    for (int i = 0; i < some->outcome.count; i++) {
        const ht_candidate *one = &some->candidates[i];
        assert_true(i == 0 || rig_compare_candidates(one - 1, one) < 0);
        const ht_candidate *match =
            bsearch(one, others->candidates, others->outcome.count, sizeof *one, rig_compare_candidates);
        if (match) {
            assert_int_equal(one->decoder, match->decoder);
            assert_int_equal(one->connected, match->connected);
            assert_true(fabsf(one->gate_logit - match->gate_logit) <= margin);
            assert_true(fabsf(one->logit - match->logit) <= margin);
        } else if (!(fabsf(one->gate_logit - some->selection.gate) <= margin ||
                     fabsf(one->logit - some->selection.floor) <= margin)) {
            fail_msg("only %s has words %d to %d as type %d", some->info.name, one->head, one->tail, one->type);
        }
    }
}

static void expect_same_results(const trial *self, const rig *found, const rig *expected, int first, int end) {
    enum { LARGEST_LOGIT = 4 };
    bool after_product = expected->output_count > 0 && expected->outputs[0].after_product;
    float margin = LARGEST_LOGIT * (after_product ? self->subject->product_tolerance : self->subject->tolerance);
    assert_false(found->outcome.overflowed || expected->outcome.overflowed);
    assert_false(found->outcome.not_finite);
    expect_close_outputs(self, found, expected, first, end);
    expect_candidates_in(found, expected, margin);
    expect_candidates_in(expected, found, margin);
}

static void expect_same_bits(const rig *part, const rig *whole, int first, int end) {
    expect_candidates_in(part, whole, 0);
    for (int i = 0; i < whole->output_count; i++) {
        const rig_rows *output = &whole->outputs[i];
        size_t start = (size_t)rig_start(whole, output->rows, first) * output->columns;
        size_t count = (size_t)rig_start(whole, output->rows, end) * output->columns - start;
        assert_memory_equal(part->outputs[i].values + start, output->values + start, count * sizeof(float));
    }
}

static void check_same_bits(const trial *self, const rig *whole) {
    rig *part = set_up(self, false, ROOM_FOR_ALL);
    for (int s = 0; s < RIG_SENTENCES; s++) {
        rig_run(part, s, s + 1, s % 2 == 0);
        expect_same_bits(part, whole, s, s + 1);
    }
    rig_run(part, 0, RIG_SENTENCES, true);
    assert_int_equal(part->outcome.count, whole->outcome.count);
    expect_same_bits(part, whole, 0, RIG_SENTENCES);
    rig_free(part);
}

static void matches(void **state) {
    const trial *self = *state;
    rig *expected = set_up(self, true, ROOM_FOR_ALL);
    rig *found = set_up(self, false, ROOM_FOR_ALL);
    /* A sentence of one word, a small batch and a full one, on one slot. */
    const int batches[][2] = {{1, 2}, {3, 6}, {0, RIG_SENTENCES}};
    for (size_t i = 0; i < sizeof batches / sizeof *batches; i++) {
        rig_run(expected, batches[i][0], batches[i][1], false);
        rig_run(found, batches[i][0], batches[i][1], false);
        expect_same_results(self, found, expected, batches[i][0], batches[i][1]);
    }
    assert_true(expected->output_count > 0 || expected->outcome.count > 0);
    if (self->subject->same_bits) {
        check_same_bits(self, found);
    }
    rig_free(found);
    rig_free(expected);
}

/* With every span wanted, the list overflows; the next batch starts afresh. */
static void overflows(void **state) {
    const trial *self = *state;
    rig *found = set_up(self, false, 1);
    rig *expected = set_up(self, true, ROOM_FOR_ALL);
    found->selection.gate = expected->selection.gate = -INFINITY;
    found->selection.floor = expected->selection.floor = -INFINITY;
    rig_run(found, 0, RIG_SENTENCES, false);
    assert_true(found->outcome.overflowed);
    rig_run(found, 1, 2, false);
    rig_run(expected, 1, 2, false);
    expect_same_results(self, found, expected, 1, 2);
    rig_free(found);
    rig_free(expected);
}

/* A bad number in any input is reported, and leaves no trace in the next batch. */
static void sees_bad_numbers(void **state) {
    const trial *self = *state;
    rig *found = set_up(self, false, ROOM_FOR_ALL);
    rig *expected = set_up(self, true, ROOM_FOR_ALL);
    found->selection.gate = expected->selection.gate = -INFINITY;
    rig_run(expected, POISONED_SENTENCE + 1, RIG_SENTENCES, false);
    const float poisons[] = {NAN, INFINITY};
    for (int i = 0; i < found->input_count; i++) {
        const rig_rows *input = &found->inputs[i];
        size_t row = rig_start(found, input->rows, POISONED_SENTENCE) + 1;
        float *value = &input->values[(row + 1) * input->columns - 1];
        float healthy = *value;
        for (int p = 0; p < 2 && input->buffer != found->regions.gaps; p++) {
            *value = poisons[p];
            rig_run(found, POISONED_SENTENCE, POISONED_SENTENCE + 2, false);
            assert_true(found->outcome.not_finite);
        }
        *value = healthy;
        rig_run(found, POISONED_SENTENCE + 1, RIG_SENTENCES, false);
        expect_same_results(self, found, expected, POISONED_SENTENCE + 1, RIG_SENTENCES);
    }
    rig_free(found);
    rig_free(expected);
}

/* Rounding a row must not turn a NaN into a number, nor may it reach another sentence. */
static void passes_nan_on(void **state) {
    const trial *self = *state;
    rig *found = set_up(self, false, ROOM_FOR_ALL);
    rig *expected = set_up(self, true, ROOM_FOR_ALL);
    const rig_rows *input = &found->inputs[0];
    size_t row = rig_start(found, input->rows, POISONED_SENTENCE);
    input->values[row * input->columns + 1] = NAN;
    rig_run(found, 0, RIG_SENTENCES, false);
    rig_run(expected, 0, RIG_SENTENCES, false);
    assert_true(isnan(found->outputs[1].values[row * found->outputs[1].columns]));
    expect_close_outputs(self, found, expected, 0, POISONED_SENTENCE);
    expect_close_outputs(self, found, expected, POISONED_SENTENCE + 1, RIG_SENTENCES);
    rig_free(found);
    rig_free(expected);
}

static const entry entries[] = {
    {"embed 64", matches, problem_embed, {.width = 64}},
    {"embed 37", matches, problem_embed, {.width = 37}},
    {"linear 5 to 3", matches, problem_linear, {.width = 5, .other = 3}},
    {"linear 128 to 64", matches, problem_linear, {.width = 128, .other = 64}},
    {"linear 67 to 131", matches, problem_linear, {.width = 67, .other = 131}},
    {"linear 330 to 17", matches, problem_linear, {.width = 330, .other = 17}},
    {"linear 50 to 77, GELU", matches, problem_linear, {.width = 50, .other = 77, .choice = HT_ACTIVATION_GELU}},
    {"GELU 40 to 150, for a product", matches, problem_gelu_for_product, {.width = 40, .other = 150}},
    {"precise 64 to 1", matches, problem_precise_linear, {.width = 64, .count = 1}},
    {"precise 83 to 19", matches, problem_precise_linear, {.width = 83, .count = 19}},
    {"add and norm 96 to 64", matches, problem_linear_add_norm, {.width = 96, .other = 64}},
    {"add and norm 45 to 71, in place", matches, problem_linear_add_norm, {.width = 45, .other = 71, .choice = true}},
    {"attention 3 of 32", matches, problem_attention, {.width = 32, .count = 3}},
    {"attention 1 of 64", matches, problem_attention, {.width = 64, .count = 1}},
    {"attention 3 of 26", matches, problem_attention, {.width = 26, .count = 3}},
    {"attention 2 of 7, words", matches, problem_attention, {.width = 7, .count = 2, .choice = HT_ROWS_WORDS}},
    {"attention 3 of 32, for a product", matches, problem_attention_for_product, {.width = 32, .count = 3}},
    {"attention 2 of 64, for a product", matches, problem_attention_for_product, {.width = 64, .count = 2}},
    {"pool mean 45", matches, problem_pool_words, {.width = 45, .choice = HT_POOL_MEAN}},
    {"pool first 64", matches, problem_pool_words, {.width = 64, .choice = HT_POOL_FIRST}},
    {"layer norm 128", matches, problem_layer_norm, {.width = 128}},
    {"layer norm 21", matches, problem_layer_norm, {.width = 21}},
    {"lstm 48 to 32", matches, problem_lstm, {.width = 48, .other = 32}},
    {"lstm 29 to 19", matches, problem_lstm, {.width = 29, .other = 19}},
    {"gaps", matches, problem_tag_gaps, {0}},
    {"gaps that tie", matches, problem_tag_gaps, {.choice = true}},
    {"tails 64, 5 types", matches, problem_link_tails, {.width = 64, .count = 5}},
    {"tails 43, 1 type", matches, problem_link_tails, {.width = 43, .count = 1}},
    {"regions 32 and 64", matches, problem_classify_regions, {.width = 32, .other = 64, .count = 5}},
    {"regions 21 and 35, unconnected too", matches, problem_classify_regions, {21, 35, .count = 2, .choice = true}},
    {"labels 9", matches, problem_label_words, {.count = 9}},
    {"labels 37, best only", matches, problem_label_words, {.count = 37, .choice = true}},
    {"whole model", matches, problem_whole_model, {.width = 32, .count = 2, .other = 100}},

    {"too many tails", overflows, problem_link_tails, {.width = 8, .count = 200}},
    {"too many regions", overflows, problem_classify_regions, {8, 8, .count = 300, .choice = true}},
    {"too many labels", overflows, problem_label_words, {.count = 3000}},

    {"bad numbers in gaps", sees_bad_numbers, problem_tag_gaps, {0}},
    {"bad numbers in tails", sees_bad_numbers, problem_link_tails, {.width = 19, .count = 2}},
    {"bad numbers in regions", sees_bad_numbers, problem_classify_regions, {19, 21, .count = 2}},
    {"bad numbers in labels", sees_bad_numbers, problem_label_words, {.count = 5}},
    {"bad numbers in a model", sees_bad_numbers, problem_whole_model, {.width = 13, .count = 2, .other = 40}},
    {"NaN through linear", passes_nan_on, problem_linear, {.width = 50, .other = 21, .choice = HT_ACTIVATION_GELU}},
    {"NaN through add and norm", passes_nan_on, problem_linear_add_norm, {.width = 33, .other = 40}},
    {"NaN through attention", passes_nan_on, problem_attention, {.width = 20, .count = 2}},
    {"NaN through lstm", passes_nan_on, problem_lstm, {.width = 20, .other = 12}},
};

int conformance_run(const char *name, const conformance_subject *subject) {
    enum { COUNT = sizeof entries / sizeof *entries };
    trial trials[COUNT];
    struct CMUnitTest tests[COUNT];
    for (int i = 0; i < COUNT; i++) {
        trials[i] = (trial){subject, &entries[i]};
        tests[i] =
            (struct CMUnitTest){.name = entries[i].name, .test_func = entries[i].check, .initial_state = &trials[i]};
    }
    print_message("%s\n", name);
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}
