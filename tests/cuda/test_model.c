/* test_cuda_model MODULE FOLDER [fp16|fp32] [SENTENCES]
 * A whole model, through the library, against the CPU's entities in fp32. */
#include "tests/cuda/compare.h"
#include "tests/unit/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *module, *folder;
    ht_precision precision;
    float tolerance;
    size_t max_sentences;
} subject;

static void tag_on(ht_model *model, const char *module, ht_precision precision, const lines *text,
                   ht_result **results) {
    ht_engine *engine = open_engine(model, module, precision, false);
    tag_together(engine, text->records, text->count, results);
    close_engine(engine);
}

/* Every span of one sentence, which says something even of a model that finds no entities. */
static void expect_same_spans(const ht_result *found, const ht_result *expected, float tolerance) {
    assert_true(expected->trace_count > 0);
    assert_int_equal(found->trace_count, expected->trace_count);
    for (size_t i = 0; i < expected->trace_count; i++) {
        const ht_trace *one = &found->traces[i];
        const ht_trace *other = &expected->traces[i];
        assert_true(one->head == other->head && one->tail == other->tail && one->type == other->type);
        assert_true(fabsf(one->gate_logit - other->gate_logit) <= tolerance * (10 + fabsf(other->gate_logit)));
        assert_true(fabsf(one->logit - other->logit) <= tolerance * (10 + fabsf(other->logit)));
    }
}

static void same_entities(void **state) {
    const subject *self = *state;
    static lines text;
    assert_true(read_sentences(&text));
    text.count = text.count < self->max_sentences ? text.count : self->max_sentences;
    text.records[0].trace = true;
    ht_model *model = open_model(self->folder);
    ht_result *expected[MAX_LINES];
    ht_result *found[MAX_LINES];
    tag_on(model, NULL, HT_PRECISION_FP32, &text, expected);
    tag_on(model, self->module, self->precision, &text, found);
    size_t entities = 0;
    float largest = 0;
    for (size_t i = 0; i < text.count; i++) {
        largest = fmaxf(largest, expect_same_entities(found[i], 0, expected[i], self->tolerance));
        if (i == 0) {
            expect_same_spans(found[i], expected[i], self->tolerance);
        }
        entities += expected[i]->entity_count;
        ht_result_free(expected[i]);
        ht_result_free(found[i]);
    }
    print_message("%s: %zu entities; scores differ by at most %.2g\n", ht_model_describe(model)->name, entities,
                  largest);
    ht_model_free(model);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    bool exact = argc > 3 && strcmp(argv[3], "fp32") == 0;
    subject self = {argv[1], argv[2], exact ? HT_PRECISION_FP32 : HT_PRECISION_FP16, exact ? 1e-3F : 0.01F, MAX_LINES};
    if (argc > 4) {
        self.max_sentences = strtoul(argv[4], NULL, 10);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(same_entities, &self)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
