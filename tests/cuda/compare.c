#include "tests/cuda/compare.h"

#include "tests/unit/test.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>

/* With a threshold of our own, we know which entities are near enough to it to come or go. */
static const float THRESHOLD = 0.4F;

ht_model *open_model(const char *folder) {
    ht_error error = {0};
    ht_model *model = ht_model_open(folder, &error);
    assert_string_equal(error.message, "");
    return model;
}

ht_engine *open_engine(ht_model *model, const char *module, ht_precision precision, bool time_algorithms) {
    const ht_model_info *info = ht_model_describe(model);
    ht_engine_options options = {
        .device = module ? "cuda" : "cpu",
        .module = module,
        .precision = precision,
        .decoder = info->has_htlinker && info->has_hit ? HT_DECODER_BOTH : HT_DECODER_AUTO,
        .threads = module ? 4 : 2, /* Enough to keep both slots busy. */
        .threshold = THRESHOLD,
    };
    ht_error error = {0};
    ht_engine *engine = start_engine(model, options, time_algorithms, &error);
    assert_string_equal(engine ? "" : error.message, "");
    assert_int_equal(ht_engine_describe(engine)->gpu, module != NULL);
    assert_int_equal(ht_engine_describe(engine)->precision, precision);
    return engine;
}

void close_engine(ht_engine *engine) {
    ht_engine_metrics metrics = read_metrics(engine);
    ht_engine_free(engine);
    if (metrics.nan_batches > 0) {
        fail_msg("%" PRIu64 " of %" PRIu64 " batches gave a NaN", metrics.nan_batches, metrics.batches);
    }
}

void tag_together(ht_engine *engine, const ht_record *records, size_t count, ht_result **results) {
    for (size_t i = 0; i < count; i++) {
        assert_true(ht_engine_submit(engine, i, &records[i], NULL));
    }
    for (size_t done = 0; done < count;) {
        poll(&(struct pollfd){.fd = ht_engine_descriptor(engine), .events = POLLIN}, 1, -1);
        for (ht_result *result = NULL; ht_engine_poll(engine, &result, 1); done++) {
            assert_string_equal(result->error.message, "");
            results[result->lane] = result;
        }
    }
}

typedef struct {
    const ht_entity *first, *end;
} entity_range;

static entity_range entities_in_field(const ht_result *result, uint32_t field) {
    size_t first = 0;
    while (first < result->entity_count && result->entities[first].field < field) {
        first++;
    }
    size_t end = first;
    while (end < result->entity_count && result->entities[end].field == field) {
        end++;
    }
    return first == end ? (entity_range){0} : (entity_range){result->entities + first, result->entities + end};
}

static const ht_entity *find(entity_range range, const ht_entity *wanted) {
    for (const ht_entity *entity = range.first; entity != range.end; entity++) {
        if (entity->start == wanted->start && entity->end == wanted->end && entity->type == wanted->type) {
            return entity;
        }
    }
    return NULL;
}

static float expect_entities_in(entity_range some, entity_range others, float tolerance) {
    float largest = 0;
    for (const ht_entity *one = some.first; one != some.end; one++) {
        const ht_entity *match = find(others, one);
        float difference = fabsf(one->score - (match ? match->score : THRESHOLD));
        if (!(difference <= tolerance)) {
            fail_msg("\"%.*s\" as %s scores %g in one run and %g in the other", (int)one->text.length, one->text.data,
                     one->type, one->score, match ? match->score : 0);
        }
        largest = fmaxf(largest, difference);
    }
    return largest;
}

float expect_same_entities(const ht_result *found, uint32_t field, const ht_result *expected, float tolerance) {
    entity_range some = entities_in_field(found, field);
    entity_range others = entities_in_field(expected, 0);
    return fmaxf(expect_entities_in(some, others, tolerance), expect_entities_in(others, some, tolerance));
}
