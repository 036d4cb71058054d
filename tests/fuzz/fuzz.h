/* Seeded fuzzing. Each round has a seed of its own, so a failure can be run again alone:
 *
 *     HT_FUZZ_SEED=1234 HT_FUZZ_ROUNDS=1 build/tests/fuzz_markup */
#ifndef HT_TESTS_FUZZ_FUZZ_H
#define HT_TESTS_FUZZ_FUZZ_H

#include "engine/text/utf8.h"
#include "tests/unit/test.h"

/* Calls `round` with the seeds from HT_FUZZ_SEED on. Each runs until one fails, whose seed is then printed. */
int fuzz_main(void (*round)(uint64_t *seed), uint64_t default_rounds);

/* Valid UTF-8 made of the fragments, which end in NULL, awkward characters and random ones. It fills its allocation
 * exactly, so that a sanitizer sees a read past either end. The caller frees its data. */
ht_string fuzz_text(uint64_t *seed, const char *const *fragments);

/* Not empty, within the text, and not cutting a character. */
void assert_whole_characters(ht_string text, ht_range range);

#endif
