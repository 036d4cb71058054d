#include "engine/device/cores.h"
#include "tests/unit/engine/scratch.h"
#include "tests/unit/test.h"

#include <limits.h>
#include <sched.h>

/* `files` is names and contents in turn. */
static int cores_with(const char *const *files) {
    scratch folder = scratch_new();
    for (; *files; files += 2) {
        scratch_write(&folder, files[0], files[1]);
    }
    char membership[512];
    snprintf(membership, sizeof membership, "%s/self", folder.path);
    int cores = ht_cgroup_cores(membership, folder.path);
    scratch_remove(&folder);
    return cores;
}

#define CORES_WITH(...) cores_with((const char *const[]){__VA_ARGS__, NULL})

static void quotas_of_both_cgroup_versions_are_read(void **state) {
    (void)state;
    assert_int_equal(CORES_WITH("self", "0::/\n", "cpu.max", "max 100000\n"), INT_MAX);
    assert_int_equal(CORES_WITH("self", "0::/\n", "cpu.max", "20000 100000\n"), 1);
    assert_int_equal(CORES_WITH("self", "0::/\n", "cpu.max", "350000 100000\n"), 4);
    assert_int_equal(CORES_WITH("self", "0::/a/b\n", "a/cpu.max", "200000 100000\n", "a/b/cpu.max", "800000 100000"),
                     2);
    assert_int_equal(CORES_WITH("self", "5:memory:/x\n4:cpu,cpuacct:/docker/1\n", "cpu,cpuacct/cpu.cfs_quota_us",
                                "300000\n", "cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
                     3);
    assert_int_equal(CORES_WITH("self", "4:cpu:/\n", "cpu/cpu.cfs_quota_us", "-1\n"), INT_MAX);
    assert_int_equal(CORES_WITH("self", "nonsense"), INT_MAX);
}

static void affinity_is_respected(void **state) {
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(ht_usable_cores(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotas_of_both_cgroup_versions_are_read),
        cmocka_unit_test(affinity_is_respected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
