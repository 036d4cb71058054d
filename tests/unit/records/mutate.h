/* What the two fuzzers share. */
#ifndef TESTS_UNIT_RECORDS_MUTATE_H
#define TESTS_UNIT_RECORDS_MUTATE_H

#include "tests/unit/records/harness.h"

/* Up to three random faults: a byte changed, a stretch dropped or doubled, the end cut off, a huge number put in. */
void mutate(buffer *bytes, uint64_t *seed);

/* Reads the message. Its outcome has to be a rejection of one line, or UTF-8 text and a result that is JSON. */
record_status assert_sound_outcome(harness *test, ht_string message);

#endif
