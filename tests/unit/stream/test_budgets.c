#include "worker/kafka/session/budgets.h"

#include "worker/base/free_memory.h"
#include "worker/base/path.h"

#include "tests/unit/engine/scratch.h"
#include "tests/unit/test.h"

static const size_t MIB = 1 << 20;

static void the_budgets_stay_within_the_setting_and_the_available_memory(void **state) {
    (void)state;
    logger *log = logger_new(LOG_LEVEL_ERROR, LOG_FORMAT_BRIEF);
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        const ht_engine_info engine = {.threads = random_between(&seed, 1, 128),
                                       .batch_pieces = random_between(&seed, 1, 1 << 16),
                                       .gpu = round % 2};
        const size_t available = MIB * (size_t)random_between(&seed, 20, 4000);
        const size_t setting = round % 3 ? MIB * (size_t)random_between(&seed, 16, 4000) : 0;
        const worker_budgets budgets = budgets_choose(&engine, setting, available, log);
        assert_true(budgets.in_flight + budgets.prefetch <= (setting ? setting : 512 * MIB));
        assert_true(budgets.one_record + budgets.prefetch < available);
        assert_true(!setting || budgets.one_record < setting);
        assert_true(budgets.one_record >= budgets.in_flight && budgets.partition_prefetch < budgets.prefetch);
    }
    logger_free(log);
}

static void limits_of_both_cgroup_versions_and_of_parents_are_read(void **state) {
    (void)state;
    scratch folder = scratch_new();
    const file_path membership = path_of("%s/self", folder.path);
    assert_true(cgroup_memory_limit(membership.text, folder.path) == SIZE_MAX);

    scratch_write(&folder, "self", "0::/pod/worker\n");
    scratch_write(&folder, "pod/worker/memory.max", "max\n");
    assert_true(cgroup_memory_limit(membership.text, folder.path) == SIZE_MAX);
    scratch_write(&folder, "pod/memory.max", "500000000\n");
    assert_int_equal(cgroup_memory_limit(membership.text, folder.path), 500000000);

    /* Version 1, in a container that sees its own group at the top. */
    scratch_write(&folder, "self", "3:cpu:/docker/1\n4:memory:/docker/1\n");
    scratch_write(&folder, "memory/memory.limit_in_bytes", "300000000\n");
    assert_int_equal(cgroup_memory_limit(membership.text, folder.path), 300000000);
    scratch_remove(&folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budgets_stay_within_the_setting_and_the_available_memory),
        cmocka_unit_test(limits_of_both_cgroup_versions_and_of_parents_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
