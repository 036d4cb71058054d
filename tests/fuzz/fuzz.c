#include "tests/fuzz/fuzz.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BYTES = 2048, MOST_REPEATS = 130, SECONDS_A_ROUND = 60 };

typedef struct {
    void (*round)(uint64_t *seed);
    uint64_t seed, left;
} run;

static uint64_t from_environment(const char *name, uint64_t otherwise) {
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : otherwise;
}

static void rounds(void **state) {
    for (run *progress = *state; progress->left > 0; progress->left--, progress->seed++) {
        uint64_t seed = progress->seed;
        alarm(SECONDS_A_ROUND);
        progress->round(&seed);
    }
}

/* The rounds run in a child, so that the seed outlives a crash, a hang or a sanitizer's report. */
int fuzz_main(void (*round)(uint64_t *seed), uint64_t default_rounds) {
    run *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        return EXIT_FAILURE;
    }
    *progress = (run){round, from_environment("HT_FUZZ_SEED", 1), from_environment("HT_FUZZ_ROUNDS", default_rounds)};
    pid_t child = fork();
    if (child == 0) {
        const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(rounds, progress)};
        return cmocka_run_group_tests(tests, NULL, NULL);
    }
    int status = 0;
    bool passed = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    if (progress->left > 0) {
        fprintf(stderr, "To see it again: HT_FUZZ_SEED=%" PRIu64 " HT_FUZZ_ROUNDS=1\n", progress->seed);
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static uint32_t random_character(uint64_t *seed) {
    static const uint32_t AWKWARD[] = {0,      '\t',   '\n',   '\f',   '\r',   0x1b,   0x85,    0xa0,    0xad,
                                       0xb2,   0xb5,   0xdf,   0x130,  0x301,  0x3ba,  0x93e,   0x200b,  0x2014,
                                       0x201c, 0x2026, 0x2028, 0x2029, 0x2167, 0x2260, 0x3002,  0x6211,  0xd55c,
                                       0xfb03, 0xfdfa, 0xfe0f, 0xfeff, 0xff01, 0xfffd, 0x10400, 0x1f9ec, 0x10ffff};
    switch (random_between(seed, 0, 3)) {
    case 0:
        return AWKWARD[random_next(seed) % (sizeof AWKWARD / sizeof *AWKWARD)];
    case 1:
        return (uint32_t)random_between(seed, 0x80, random_between(seed, 0, 1) ? 0x33ff : 0xd7ff);
    case 2:
        return (uint32_t)random_between(seed, 0, 0x7f);
    default:
        return random_between(seed, 0, 3) ? ' ' : (uint32_t)random_between(seed, 0xe000, 0x1ffff);
    }
}

ht_string fuzz_text(uint64_t *seed, const char *const *fragments) {
    int fragment_count = 1;
    while (fragments[fragment_count]) {
        fragment_count++;
    }
    char text[MOST_BYTES];
    size_t length = 0;
    int noise = random_between(seed, 0, 5);
    for (int parts = random_between(seed, 0, 40); parts > 0; parts--) {
        char character[HT_UTF8_MAX_BYTES];
        ht_string part = {character, ht_utf8_put(random_character(seed), character)};
        if (random_between(seed, 0, 9) >= noise) {
            part.data = fragments[random_between(seed, 0, fragment_count - 1)];
            part.length = strlen(part.data);
        }
        int repeats = random_between(seed, 0, 40) ? 1 : random_between(seed, 2, MOST_REPEATS);
        for (; repeats > 0 && length + part.length <= sizeof text; repeats--, length += part.length) {
            memcpy(text + length, part.data, part.length);
        }
    }
    /* A text may stop anywhere, even within a fragment. */
    length = ht_utf8_check((ht_string){text, length - (length > 3 ? (size_t)random_between(seed, 0, 3) : 0)});
    char *copy = malloc(length ? length : 1);
    assert_non_null(copy);
    return (ht_string){memcpy(copy, text, length), length};
}

void assert_whole_characters(ht_string text, ht_range range) {
    assert_true(range.start < range.end && range.end <= text.length);
    assert_true(((unsigned char)text.data[range.start] & 0xc0U) != 0x80);
    assert_true(range.end == text.length || ((unsigned char)text.data[range.end] & 0xc0U) != 0x80);
}
