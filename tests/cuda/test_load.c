/* test_cuda_load MODULE FOLDER [time-algorithms]: a model finds the same in full batches as in each sentence alone. */
#include "tests/cuda/compare.h"
#include "tests/unit/test.h"

#include <math.h>
#include <string.h>

/* Each record has about a batch of sentences. So the engine has a backlog at once, however fast the device is. */
enum { RECORDS = 8 };

static const float TOLERANCE = 0.01F;

typedef struct {
    const char *module, *folder;
    bool time_algorithms;
} subject;

static void same_entities_under_load(void **state) {
    const subject *self = *state;
    static lines text;
    assert_true(read_sentences(&text));
    const size_t count = text.count;
    if (count == 0) {
        fail_msg("there are no sentences");
        return;
    }
    ht_model *model = open_model(self->folder);
    ht_engine *engine = open_engine(model, self->module, HT_PRECISION_FP16, self->time_algorithms);

    ht_result *alone[MAX_LINES];
    for (size_t i = 0; i < count; i++) {
        tag_together(engine, &text.records[i], 1, &alone[i]);
    }
    const ht_engine_metrics before = read_metrics(engine);

    const size_t batch_pieces = (size_t)ht_engine_describe(engine)->batch_pieces;
    const size_t fields = batch_pieces * count / before.pieces + 1;
    ht_string *parts = test_calloc(RECORDS * fields, sizeof *parts);
    for (size_t i = 0; i < RECORDS * fields; i++) {
        parts[i] = text.strings[i % count];
    }
    ht_record records[RECORDS];
    for (size_t i = 0; i < RECORDS; i++) {
        records[i] = (ht_record){.parts = parts + i * fields, .part_count = fields};
    }
    ht_result *loaded[RECORDS];
    tag_together(engine, records, RECORDS, loaded);
    const ht_engine_metrics after = read_metrics(engine);
    close_engine(engine);

    /* It was a full load, although the first and last batches may be short. */
    const size_t pieces = after.pieces - before.pieces;
    const size_t batches = after.batches - before.batches;
    assert_true(pieces >= RECORDS * batch_pieces / 2);
    assert_true(pieces >= batches * batch_pieces / 2);

    float largest = 0;
    size_t entities = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        for (uint32_t field = 0; field < fields; field++) {
            const ht_result *expected = alone[(i * fields + field) % count];
            largest = fmaxf(largest, expect_same_entities(loaded[i], field, expected, TOLERANCE));
        }
        entities += loaded[i]->entity_count;
        ht_result_free(loaded[i]);
    }
    assert_true(entities > 0);
    print_message("%zu pieces in %zu batches of up to %zu: %zu entities; scores differ by at most %.2g\n", pieces,
                  batches, batch_pieces, entities, largest);
    for (size_t i = 0; i < count; i++) {
        ht_result_free(alone[i]);
    }
    test_free(parts);
    ht_model_free(model);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    subject self = {argv[1], argv[2], argc > 3 && strcmp(argv[3], "time-algorithms") == 0};
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(same_entities_under_load, &self)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
