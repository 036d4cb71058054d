/* What every unit test includes: cmocka, and a seeded generator for property tests. */
#ifndef HT_TESTS_UNIT_TEST_H
#define HT_TESTS_UNIT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed) {
    uint64_t value = (*seed += 0x9e3779b97f4a7c15U);
    value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31U);
}

/* From `low` to `high`, both included. */
static inline int random_between(uint64_t *seed, int low, int high) {
    return low + (int)(random_next(seed) % (uint64_t)(high - low + 1));
}

/* From -1 up to 1. */
static inline float random_float(uint64_t *seed) {
    return (float)(random_next(seed) >> 40U) / (float)(1U << 23U) - 1.0F;
}

#endif
