/* A temporary folder for a test's files. */
#ifndef HT_TESTS_UNIT_ENGINE_SCRATCH_H
#define HT_TESTS_UNIT_ENGINE_SCRATCH_H

#include <stdio.h>

typedef struct {
    char path[256];
} scratch;

scratch scratch_new(void);
void scratch_remove(const scratch *folder);

/* These make the folders on the way. */
FILE *scratch_create(const scratch *folder, const char *name);
void scratch_write(const scratch *folder, const char *name, const char *text);

#endif
