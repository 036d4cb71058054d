/* The worker's linker, while its watch list is replaced under threads that use it. */
#include "worker/linking/linking.h"

#include "tests/unit/engine/scratch.h"
#include "tests/unit/test.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 3, RELOADS = 6 };

typedef struct {
    record_linker *linker;
    atomic_bool stop;
    atomic_int linked, wrong;
} shared_state;

static void *link_until_stopped(void *context) {
    shared_state *shared = context;
    const ht_record record = {.parts = &(ht_string){"Acme", 4}, .part_count = 1};
    const ht_entity mention = {.type = "ORG", .byte_end = 4};
    do {
        ht_result *result = ht_link_mentions(linker_acquire(shared->linker), &record, &mention, 1, NULL);
        linker_release(shared->linker);
        shared->wrong +=
            !linked_result_is_watched(result) || strncmp(linked_concept_of(result, 0)->ids[0], "v", 1) != 0;
        shared->linked++;
        ht_result_free(result);
    } while (!shared->stop);
    return NULL;
}

static void there_is_a_whole_list_at_every_moment(void **state) {
    (void)state;
    scratch folder = scratch_new();
    scratch_write(&folder, "list", "id,name\nv,Acme\n");
    char path[300];
    snprintf(path, sizeof path, "%s/list", folder.path);
    const record_settings settings = {.concepts = true, .watch = {(char *[]){path}, 1}};
    logger *log = logger_new(LOG_LEVEL_ERROR, LOG_FORMAT_BRIEF);
    shared_state shared = {0};
    failure error;
    assert_true(linker_start(&shared.linker, &settings, NULL, log, &error));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, link_until_stopped, &shared);
    }
    for (int i = 0; i < RELOADS; i++) {
        char id[16], list[64];
        snprintf(id, sizeof id, "v%d", i);
        snprintf(list, sizeof list, "id,name\n%s,Acme\n", id);
        scratch_write(&folder, "list", list);
        linker_reload(shared.linker);
        assert_true(linker_has_id(shared.linker, id));
    }
    scratch_write(&folder, "list", "id,name\nbroken,\n");
    linker_reload(shared.linker);
    assert_true(linker_has_id(shared.linker, "v5"));
    shared.stop = true;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_true(shared.linked >= THREADS);
    assert_int_equal(shared.wrong, 0);
    linker_stop(shared.linker);
    logger_free(log);
    scratch_remove(&folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(there_is_a_whole_list_at_every_moment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
