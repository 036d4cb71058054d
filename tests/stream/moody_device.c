/* The CPU back end as a module that a test can slow down, hang or break while it runs. The file that HT_TEST_MOOD
 * names holds "slow MILLISECONDS" (for each batch), "hang" or "fail"; with anything else the device is well. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/backend.h"

typedef struct {
    char text[32];
} mood;

static mood read_mood(void) {
    mood now = {""};
    const char *path = getenv("HT_TEST_MOOD");
    FILE *file = path ? fopen(path, "re") : NULL;
    if (file) {
        now.text[fread(now.text, 1, sizeof now.text - 1, file)] = '\0';
        fclose(file);
    }
    return now;
}

static bool wait_moodily(ht_slot *slot, ht_outcome *outcome, ht_fault *fault) {
    const bool ok = ht_cpu_ops()->wait(slot, outcome, fault);
    mood now;
    while (now = read_mood(), strcmp(now.text, "hang") == 0) {
        usleep(20000);
    }
    if (strncmp(now.text, "slow ", strlen("slow ")) == 0) {
        usleep((useconds_t)strtol(now.text + strlen("slow "), NULL, 10) * 1000);
    }
    if (strcmp(now.text, "fail") == 0) {
        *fault = (ht_fault){.message = "the device fell off the bus"};
        return false;
    }
    return ok;
}

const ht_ops *ht_module_ops(void) {
    static ht_ops ops;
    ops = *ht_cpu_ops();
    ops.wait = wait_moodily;
    return &ops;
}
