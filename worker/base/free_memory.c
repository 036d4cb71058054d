#include "worker/base/free_memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "worker/base/path.h"

/* The file's first line, or "". */
static void read_line(const char *path, char *line, int size) {
    line[0] = '\0';
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, size, file)) {
            line[0] = '\0';
        }
        fclose(file);
    }
}

static size_t read_limit(const file_path *path) {
    char line[32];
    read_line(path->text, line, sizeof line);
    const size_t limit = strtoull(line, NULL, 10);
    return limit ? limit : SIZE_MAX; /* "max", or no such file. */
}

/* A parent's limit binds too, and in a container only the top of the path may exist. */
static size_t lowest_limit(const char *root, char *group, const char *file_name) {
    size_t lowest = SIZE_MAX;
    for (;;) {
        const file_path path = path_of("%s%s/%s", root, group, file_name);
        const size_t limit = read_limit(&path);
        lowest = MIN(lowest, limit);
        char *slash = strrchr(group, '/');
        if (!slash) {
            return lowest;
        }
        *slash = '\0';
    }
}

size_t cgroup_memory_limit(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file) {
        return SIZE_MAX;
    }
    size_t lowest = SIZE_MAX;
    /* A line is ID:CONTROLLERS:PATH. Version 2 has no controllers, and version 1 mounts each set under its name. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group) {
            const file_path root = path_of("%s/%s", mount, controllers);
            const size_t limit = lowest_limit(root.text, group, *controllers ? "memory.limit_in_bytes" : "memory.max");
            lowest = MIN(lowest, limit);
        }
    }
    fclose(file);
    return lowest;
}

static size_t resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

static size_t stack_size(void) {
    pthread_attr_t defaults;
    size_t size = 0;
    if (pthread_getattr_default_np(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &size);
        pthread_attr_destroy(&defaults);
    }
    return size;
}

size_t free_memory(int more_threads) {
    enum { ADDRESS_SPACE, RESIDENT, DATA = 5, FIELDS };
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char line[256], *rest = line;
    read_line("/proc/self/statm", line, sizeof line);
    size_t used[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        used[i] = strtoull(rest, &rest, 10) * page;
    }
    const size_t stacks = (size_t)more_threads * stack_size();
    const struct {
        size_t limit, used;
    } bounds[] = {
        {(size_t)sysconf(_SC_PHYS_PAGES) * page, used[RESIDENT]},
        {cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"), used[RESIDENT]},
        {resource_limit(RLIMIT_DATA), used[DATA] + stacks},
        {resource_limit(RLIMIT_AS), used[ADDRESS_SPACE] + stacks},
    };
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++) {
        least = MIN(least, bounds[i].limit - MIN(bounds[i].limit, bounds[i].used));
    }
    return least;
}
