/* The registry's cache and its thread, against a server of a few lines. tests/records uses a real one. */
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/config/config.h"
#include "worker/formats/avro/schema.h"
#include "worker/formats/registry/cache.h"
#include "worker/formats/registry/registry.h"

#include "tests/unit/test.h"

enum { READERS = 4, IDS = 20, OUTAGES = 2 };

static void the_cache_is_bounded_and_forgets_only_rejections(void **state) {
    (void)state;
    schema_cache *cache = schema_cache_new();
    const fetched_schema json = {.outcome = LOOKUP_JSON}, unknown = {.outcome = LOOKUP_REJECTED};
    schema_key next;
    for (uint32_t id = 0; id <= 2 * MAX_REJECTED; id++) {
        assert_null(schema_cache_find(cache, &(schema_key){.number = id}, 0));
        assert_null(schema_cache_find(cache, &(schema_key){.number = id}, 0));
        assert_true(schema_cache_next(cache, &next) && next.number == id);
        schema_cache_settle(cache, id ? &unknown : &json, 0);
        assert_false(schema_cache_next(cache, &next));
    }
    const schema_key oldest = {.number = MAX_REJECTED + 1};
    assert_non_null(schema_cache_find(cache, &(schema_key){.number = 0}, 1e9));
    assert_non_null(schema_cache_find(cache, &oldest, REJECTED_SECONDS - 1));
    assert_null(schema_cache_find(cache, &oldest, REJECTED_SECONDS));
    schema_cache_settle(cache, &json, REJECTED_SECONDS);
    assert_int_equal(schema_cache_find(cache, &oldest, 1e9)->outcome, LOOKUP_JSON);

    size_t wanted = 0;
    assert_null(schema_cache_find(cache, &(schema_key){.kind = SCHEMA_KEY_GUID}, 0));
    for (uint32_t id = 1; id <= MAX_REJECTED; id++) {
        assert_null(schema_cache_find(cache, &(schema_key){.number = id}, 0));
    }
    for (; schema_cache_next(cache, &next); wanted++) {
        schema_cache_settle(cache, NULL, 0);
    }
    assert_int_equal(wanted, MAX_WANTED);
    schema_cache_free(cache);
}

static void settle(schema_cache *cache, uint32_t id, schema_lookup outcome, double now) {
    assert_null(schema_cache_find(cache, &(schema_key){.number = id}, now));
    schema_cache_settle(cache, &(fetched_schema){.outcome = outcome}, now);
}

static void rejections_are_forgotten_once_a_rejected_schema_is_given(void **state) {
    (void)state;
    schema_cache *cache = schema_cache_new();
    const schema_key later = {.number = 2};
    settle(cache, 1, LOOKUP_REJECTED, 0);
    settle(cache, 2, LOOKUP_REJECTED, 1);
    settle(cache, 3, LOOKUP_JSON, 1);
    assert_non_null(schema_cache_find(cache, &later, REJECTED_SECONDS));
    settle(cache, 1, LOOKUP_JSON, REJECTED_SECONDS);
    assert_null(schema_cache_find(cache, &later, REJECTED_SECONDS));
    schema_cache_free(cache);
}

typedef struct {
    int listener;
    configuration *config;
    logger *log;
    schema_registry *registry;
    atomic_int requests, right;
} rig;

static int set_up(void **state) {
    static const option_table *const tables[] = {&registry_options, NULL};
    rig *test = *state = calloc(1, sizeof *test);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    test->listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_false(bind(test->listener, (struct sockaddr *)&address, size) || listen(test->listener, 8) ||
                 getsockname(test->listener, (struct sockaddr *)&address, &size));
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    failure error;
    test->config = config_new(tables, &error);
    assert_true(config_set(test->config, "registry.url", url, &error) && config_finish(test->config, &error));
    test->log = logger_new(LOG_LEVEL_ERROR, LOG_FORMAT_BRIEF);
    test->registry = registry_new(config_settings(test->config, &registry_options), test->log, &error);
    return !test->registry;
}

static int tear_down(void **state) {
    rig *test = *state;
    registry_free(test->registry);
    logger_free(test->log);
    config_free(test->config);
    close(test->listener);
    free(test);
    return 0;
}

/* After its outages, it has a schema for each even id. */
static void *serve(void *context) {
    rig *test = context;
    for (int client; (client = accept(test->listener, NULL, NULL)) >= 0; close(client)) {
        char request[2048] = "";
        if (read(client, request, sizeof request - 1) > 0) {
            const long id = strtol(request + strlen("GET /schemas/ids/"), NULL, 10);
            dprintf(client, "HTTP/1.0 %s",
                    test->requests++ < OUTAGES ? "503 Down\r\n\r\n"
                    : id % 2                   ? "404 No\r\n\r\n{\"error_code\": 40403}"
                                               : "200 OK\r\n\r\n{\"schema\": \"\\\"long\\\"\"}");
        }
    }
    return NULL;
}

static void *read_all(void *context) {
    rig *test = context;
    const schema_source *source = registry_source(test->registry);
    for (uint32_t id = 0; id < IDS;) {
        const uint64_t generation = registry_generation(test->registry);
        const avro_tree *tree = NULL;
        rejection why;
        const schema_lookup outcome = source->find(source->context, &(schema_key){.number = id}, &tree, &why);
        while (outcome == LOOKUP_WAITING && registry_generation(test->registry) == generation) {
            usleep(500);
        }
        test->right += id % 2 ? outcome == LOOKUP_REJECTED && why.code == REJECT_UNKNOWN_SCHEMA
                              : outcome == LOOKUP_AVRO && avro_tree_root(tree)->kind == TYPE_LONG;
        id += outcome != LOOKUP_WAITING;
    }
    return NULL;
}

static void each_schema_is_fetched_once_for_all_threads(void **state) {
    rig *test = *state;
    pthread_t server, readers[READERS];
    assert_int_equal(pthread_create(&server, NULL, serve, test), 0);
    for (size_t i = 0; i < READERS; i++) {
        assert_int_equal(pthread_create(&readers[i], NULL, read_all, test), 0);
    }
    for (size_t i = 0; i < READERS; i++) {
        pthread_join(readers[i], NULL);
    }
    shutdown(test->listener, SHUT_RDWR);
    pthread_join(server, NULL);
    assert_int_equal(test->right, READERS * IDS);
    assert_int_equal(test->requests, IDS + OUTAGES);
    assert_int_equal(poll(&(struct pollfd){.fd = registry_descriptor(test->registry), .events = POLLIN}, 1, 0), 1);
    failure error;
    assert_int_equal(registry_health(test->registry, &error), REGISTRY_OK);
}

static void a_silent_server_does_not_hold_up_the_end(void **state) {
    rig *test = *state;
    const schema_source *source = registry_source(test->registry);
    const avro_tree *tree;
    rejection why;
    assert_int_equal(source->find(source->context, &(schema_key){.number = 1}, &tree, &why), LOOKUP_WAITING);
    const int client = accept(test->listener, NULL, NULL);
    alarm(8); /* Ends the test before the request's own deadline would. */
    registry_free(test->registry);
    alarm(0);
    test->registry = NULL;
    close(client);
}

int main(void) {
    setenv("no_proxy", "*", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cache_is_bounded_and_forgets_only_rejections),
        cmocka_unit_test(rejections_are_forgotten_once_a_rejected_schema_is_given),
        cmocka_unit_test_setup_teardown(each_schema_is_fetched_once_for_all_threads, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_silent_server_does_not_hold_up_the_end, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
