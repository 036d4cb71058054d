/* The crew's threads against a real engine: every job comes back once, with the right outcome. */
#include <stdlib.h>

#include "worker/config/config.h"
#include "worker/tagging/codec_pool.h"

#include "tests/unit/test.h"

enum { JOBS = 2000, THREADS = 8, LIMIT = 1 << 20 };

static const struct {
    const char *value;
    size_t limit;
    job_outcome outcome;
} KINDS[] = {
    {"{\"text\": \"The IL-2 gene is active in T cells.\"}", LIMIT, JOB_RESULT},
    {"{\"text\": \"The IL-2 gene is active in T cells.\"}", 110, JOB_DEAD_LETTER},
    {"{\"text\": ", LIMIT, JOB_DEAD_LETTER},
    {NULL, LIMIT, JOB_TOMBSTONE},
};

enum { KIND_COUNT = sizeof KINDS / sizeof *KINDS };

static void give(crew *team, int first, int count) {
    job_list jobs = TAILQ_HEAD_INITIALIZER(jobs);
    for (int number = first; number < first + count; number++) {
        const char *value = KINDS[number % KIND_COUNT].value;
        job *record = calloc(1, sizeof *record);
        assert_non_null(record);
        record->source = (record_source){"in", 0, number};
        record->mark.epoch = (uint64_t)number % 3;
        record->value = (ht_string){value, value ? strlen(value) : 0};
        record->result_limit = KINDS[number % KIND_COUNT].limit;
        TAILQ_INSERT_TAIL(&jobs, record, link);
    }
    crew_give(team, &jobs);
}

static int collect(crew *team, bool *seen) {
    job_list done = TAILQ_HEAD_INITIALIZER(done);
    int count = 0;
    crew_take(team, &done);
    for (job *record; (record = jobs_pop(&done)); count++) {
        assert_false(seen[record->source.offset]);
        seen[record->source.offset] = true;
        assert_int_equal(record->outcome, KINDS[record->source.offset % KIND_COUNT].outcome);
        job_free(record);
    }
    return count;
}

static void every_job_comes_back_once(void **state) {
    (void)state;
    static const option_table *const TABLES[] = {&record_options, NULL};
    failure error;
    waker bell;
    configuration *config = config_new(TABLES, &error);
    ht_model *model = ht_model_open(HEADTAIL_SOURCE_DIR "/tests/fixtures/0.1.0/model", NULL);
    assert_true(config && config_finish(config, &error) && model && waker_open(&bell, &error));
    const crew_options options = {
        .settings = config_settings(config, &record_options),
        .engine = ht_engine_new(model, &(ht_engine_options){.device = "cpu", .threads = THREADS}, NULL),
        .schema_id = NO_SCHEMA_ID,
        .metrics = metrics_new("", false, 1),
        .log = logger_new(LOG_LEVEL_ERROR, LOG_FORMAT_BRIEF),
        .bell = &bell,
    };
    assert_true(options.engine && metrics_watch_engine(options.metrics, options.engine, model));
    crew *team = crew_new(&options, &error);
    assert_non_null(team);

    bool seen[JOBS] = {false};
    uint64_t seed = 1;
    for (int given = 0, back = 0; back < JOBS; back += collect(team, seen)) {
        const int count = random_between(&seed, 0, JOBS - given < 300 ? JOBS - given : 300);
        give(team, given, count);
        given += count;
        waker_wait(&bell, -1, given > back ? -1 : 0);
    }
    /* What is still inside is freed with the crew. */
    give(team, 0, JOBS);
    crew_free(team);
    assert_int_equal(ht_engine_measure(options.engine).pending, 0);

    ht_engine_free(options.engine);
    metrics_free(options.metrics);
    logger_free(options.log);
    ht_model_free(model);
    config_free(config);
    waker_close(&bell);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_job_comes_back_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
