#include <sched.h>
#include <stdlib.h>

#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/test.h"
#include "worker/metrics/watchdog.h"

static ht_engine_metrics wait_for_hits_past(ht_engine *engine, uint64_t hits) {
    ht_engine_metrics metrics = {.size = sizeof metrics};
    do {
        sched_yield();
        ht_engine_read_metrics(engine, &metrics);
    } while (metrics.cache_hits <= hits && metrics.pending);
    return metrics;
}

/* A long record whose sentences all come from the cache finishes no batch for a long time. */
static void hits_of_the_cache_are_progress(void **state) {
    const ht_engine_config config = {.size = sizeof config, .options.threads = 1, .cache_bytes = 1 << 20};
    ht_engine *engine = ht_engine_new_with(*state, &config, NULL);
    stall_watchdog *watchdog = watchdog_new(1);
    char *text = repeated("words\n\n", 2000000);
    submit_text(engine, 0, text, NULL);

    wait_for_hits_past(engine, 0);
    watchdog_heartbeat(watchdog, engine);
    wait_for_hits_past(engine, wait_for_hits_past(engine, 0).cache_hits);
    assert_true(watchdog_heartbeat(watchdog, engine) == 0);
    const ht_engine_metrics after = wait_for_hits_past(engine, 0);
    assert_true(after.batches == 1 && after.pending == 1);

    free(text);
    watchdog_free(watchdog);
    ht_engine_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hits_of_the_cache_are_progress)};
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
