/* The codec pool's threads against a real engine: every task comes back once, with the right outcome. */
#include <stdlib.h>

#include "worker/config/config.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/tagging/codec_pool.h"

#include "tests/unit/test.h"

enum { TASKS = 2000, THREADS = 8, LIMIT = 1 << 20 };

static const struct {
    const char *value;
    size_t limit;
    task_outcome outcome;
} KINDS[] = {
    {"{\"text\": \"The IL-2 gene is active in T cells.\"}", LIMIT, TASK_TAGGED},
    {"{\"text\": \"The IL-2 gene is active in T cells.\"}", 110, TASK_REJECTED},
    {"{\"text\": ", LIMIT, TASK_REJECTED},
    {NULL, LIMIT, TASK_TOMBSTONE},
};

enum { KIND_COUNT = sizeof KINDS / sizeof *KINDS };

static void give(codec_pool *pool, int first, int count) {
    task_list tasks = TAILQ_HEAD_INITIALIZER(tasks);
    for (int number = first; number < first + count; number++) {
        const char *value = KINDS[number % KIND_COUNT].value;
        input_message *record = calloc(1, sizeof *record);
        assert_non_null(record);
        record->source = (record_source){"in", 0, number};
        record->task.source = &record->source;
        record->task.lane = (uint64_t)number % 3;
        record->task.message.value = (ht_string){value, value ? strlen(value) : 0};
        record->result_limit = KINDS[number % KIND_COUNT].limit;
        TAILQ_INSERT_TAIL(&tasks, &record->task, link);
    }
    codec_pool_submit(pool, &tasks);
}

static int collect(codec_pool *pool, bool *seen) {
    task_list done = TAILQ_HEAD_INITIALIZER(done);
    int count = 0;
    codec_pool_poll(pool, &done);
    for (input_message *record; (record = input_messages_pop(&done)); count++) {
        assert_false(seen[record->source.offset]);
        seen[record->source.offset] = true;
        assert_int_equal(record->task.outcome, KINDS[record->source.offset % KIND_COUNT].outcome);
        input_message_free(record);
    }
    return count;
}

static void every_task_comes_back_once(void **state) {
    (void)state;
    static const option_table *const TABLES[] = {&record_options, NULL};
    failure error;
    thread_waker waker;
    configuration *config = config_new(TABLES, &error);
    ht_model *model = ht_model_open(HEADTAIL_SOURCE_DIR "/tests/fixtures/0.1.0/model", NULL);
    assert_true(config && config_finish(config, &error) && model && waker_open(&waker, &error));
    const codec_options options = {
        .settings = config_settings(config, &record_options),
        .engine = ht_engine_new(model, &(ht_engine_options){.device = "cpu", .threads = THREADS}, NULL),
        .schema_id = NO_SCHEMA_ID,
        .metrics = metrics_new("", false),
        .log = logger_new(LOG_LEVEL_ERROR, LOG_FORMAT_BRIEF),
        .output_limit = output_message_room,
    };
    assert_true(options.engine && metrics_watch_engine(options.metrics, options.engine, model));
    codec_pool *pool = codec_pool_new(&options, &waker, &error);
    assert_non_null(pool);

    bool seen[TASKS] = {false};
    uint64_t seed = 1;
    for (int given = 0, back = 0; back < TASKS; back += collect(pool, seen)) {
        const int count = random_between(&seed, 0, TASKS - given < 300 ? TASKS - given : 300);
        give(pool, given, count);
        given += count;
        waker_wait(&waker, -1, given > back ? -1 : 0);
    }
    /* What is still inside comes back unfinished. */
    give(pool, 0, TASKS);
    task_list unfinished = TAILQ_HEAD_INITIALIZER(unfinished);
    codec_pool_free(pool, &unfinished);
    int left = 0;
    for (input_message *record; (record = input_messages_pop(&unfinished)); left++) {
        input_message_free(record);
    }
    assert_int_equal(left, TASKS);
    assert_int_equal(ht_engine_measure(options.engine).pending, 0);

    ht_engine_free(options.engine);
    metrics_free(options.metrics);
    logger_free(options.log);
    ht_model_free(model);
    config_free(config);
    waker_close(&waker);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_task_comes_back_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
