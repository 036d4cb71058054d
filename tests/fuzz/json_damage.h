/* Seeded damage to a JSON value. */
#ifndef HT_TESTS_FUZZ_JSON_DAMAGE_H
#define HT_TESTS_FUZZ_JSON_DAMAGE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Of an object that is not empty. */
const char *random_key(uint64_t *seed, json_t *object);

/* Replaces, removes or repeats one value at any depth. False if there is none within `parent`. */
bool damage_value(uint64_t *seed, json_t *parent);

#endif
