/* test_cuda_model MODULE FOLDER [fp16|fp32]: a whole model, through the library, against the CPU's entities in fp32. */
#include "tests/cuda/sentences.h"
#include "tests/unit/test.h"

#include <math.h>
#include <poll.h>

/* With a threshold of our own, we know which entities are near enough to it to come or go. */
static const float THRESHOLD = 0.4F;

typedef struct {
    const char *module, *folder;
    ht_precision precision;
    float tolerance;
} subject;

/* All at once, so that they share batches. */
static void tag_all(ht_model *model, ht_engine_options options, const lines *text, ht_result **results) {
    ht_error error = {0};
    options.threshold = THRESHOLD;
    ht_engine *engine = ht_engine_new(model, &options, &error);
    assert_string_equal(engine ? "" : error.message, "");
    assert_int_equal(ht_engine_describe(engine)->gpu, options.module != NULL);
    assert_int_equal(ht_engine_describe(engine)->precision, options.precision);
    for (size_t i = 0; i < text->count; i++) {
        ht_record record = text->records[i];
        record.trace = i == 0;
        assert_true(ht_engine_submit(engine, i, &record, &error));
    }
    for (size_t done = 0; done < text->count;) {
        poll(&(struct pollfd){.fd = ht_engine_descriptor(engine), .events = POLLIN}, 1, -1);
        for (ht_result *result = NULL; ht_engine_poll(engine, &result, 1); done++) {
            assert_string_equal(result->error.message, "");
            results[result->lane] = result;
        }
    }
    ht_engine_free(engine);
}

static const ht_entity *find(const ht_result *result, const ht_entity *wanted) {
    for (const ht_entity *entity = result->entities; entity < result->entities + result->entity_count; entity++) {
        if (entity->start == wanted->start && entity->end == wanted->end && entity->type == wanted->type) {
            return entity;
        }
    }
    return NULL;
}

/* Returns the largest difference in a score. */
static float expect_entities_in(const ht_result *some, const ht_result *others, float tolerance) {
    float largest = 0;
    for (const ht_entity *one = some->entities; one < some->entities + some->entity_count; one++) {
        const ht_entity *match = find(others, one);
        float difference = fabsf(one->score - (match ? match->score : THRESHOLD));
        if (!(difference <= tolerance)) {
            fail_msg("\"%.*s\" as %s scores %g on one device and %g on the other", (int)one->text.length,
                     one->text.data, one->type, one->score, match ? match->score : 0);
        }
        largest = fmaxf(largest, difference);
    }
    return largest;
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
    ht_error error = {0};
    ht_model *model = ht_model_open(self->folder, &error);
    assert_string_equal(error.message, "");
    const ht_model_info *info = ht_model_describe(model);
    ht_decoder decoder = info->has_htlinker && info->has_hit ? HT_DECODER_BOTH : HT_DECODER_AUTO;
    ht_engine_options cpu = {.device = "cpu", .precision = HT_PRECISION_FP32, .decoder = decoder, .threads = 2};
    ht_engine_options gpu = cpu;
    gpu.device = "cuda";
    gpu.module = self->module;
    gpu.precision = self->precision;

    ht_result *expected[MOST_LINES];
    ht_result *found[MOST_LINES];
    tag_all(model, cpu, &text, expected);
    tag_all(model, gpu, &text, found);
    size_t entities = 0;
    float largest = 0;
    for (size_t i = 0; i < text.count; i++) {
        largest = fmaxf(largest, expect_entities_in(expected[i], found[i], self->tolerance));
        largest = fmaxf(largest, expect_entities_in(found[i], expected[i], self->tolerance));
        if (i == 0) {
            expect_same_spans(found[i], expected[i], self->tolerance);
        }
        entities += expected[i]->entity_count;
        ht_result_free(expected[i]);
        ht_result_free(found[i]);
    }
    print_message("%s: %zu entities; scores differ by at most %.2g\n", info->name, entities, largest);
    ht_model_free(model);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    bool exact = argc > 3 && strcmp(argv[3], "fp32") == 0;
    subject self = {argv[1], argv[2], exact ? HT_PRECISION_FP32 : HT_PRECISION_FP16, exact ? 1e-3F : 0.01F};
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(same_entities, &self)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
