#include "tests/unit/engine/scratch.h"

#include "tests/unit/test.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

scratch scratch_new(void) {
    scratch folder = {"/tmp/headtail-test-XXXXXX"};
    assert_non_null(mkdtemp(folder.path));
    return folder;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void scratch_remove(const scratch *folder) {
    assert_int_equal(nftw(folder->path, remove_one, 8, FTW_DEPTH | FTW_PHYS), 0);
}

FILE *scratch_create(const scratch *folder, const char *name) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    for (char *slash = path + strlen(folder->path); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    return file;
}

void scratch_write(const scratch *folder, const char *name, const char *text) {
    FILE *file = scratch_create(folder, name);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}
