#include "engine/device/cores.h"

#include "engine/base/file.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file's first two numbers. One that is missing, or is "max", is 0. */
static void read_numbers(const char *folder, const char *name, long numbers[2]) {
    ht_path path = ht_path_join(folder, name);
    char line[64] = "";
    FILE *file = fopen(path.text, "re");
    if (file) {
        line[fread(line, 1, sizeof line - 1, file)] = '\0';
        fclose(file);
    }
    char *rest = NULL;
    numbers[0] = strtol(line, &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
}

static int quota_of(const char *folder) {
    long quota[2];
    read_numbers(folder, "cpu.max", quota);
    if (quota[0] <= 0) {
        long period[2];
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    if (quota[0] <= 0 || quota[1] <= 0 || quota[0] / quota[1] >= INT_MAX) {
        return INT_MAX;
    }
    /* Rounded to the nearest: half a core is worth another thread, even though it is throttled. */
    int cores = (int)((quota[0] + quota[1] / 2) / quota[1]);
    return cores > 1 ? cores : 1;
}

/* A parent's quota binds too, and in a container only the top of the path may exist. */
static int tightest_quota(const char *root, char *group) {
    int cores = quota_of(root);
    for (char *slash = NULL; (slash = strrchr(group, '/')) != NULL; *slash = '\0') {
        ht_path folder = ht_path_join(root, group);
        int quota = quota_of(folder.text);
        cores = quota < cores ? quota : cores;
    }
    return cores;
}

int ht_cgroup_cores(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    int cores = INT_MAX;
    /* A line is ID:CONTROLLERS:PATH. Version 2 has no controllers, and version 1 mounts each set under its name. */
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group) {
            ht_path root = ht_path_join(mount, controllers);
            int quota = tightest_quota(root.text, group);
            cores = quota < cores ? quota : cores;
        }
    }
    if (file) {
        fclose(file);
    }
    return cores;
}

int ht_usable_cores(void) {
    cpu_set_t allowed;
    int cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        cores = CPU_COUNT(&allowed);
    }
    if (cores < 1) {
        return 1;
    }
    int quota = ht_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    return cores < quota ? cores : quota;
}
