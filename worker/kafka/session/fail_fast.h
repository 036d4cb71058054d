/*
 * Tells a wrong configuration from bad records. If the first hundred records all fail in the same way, the fault is
 * not theirs, and a worker that went on would turn the whole topic into dead letters. Nothing is written while the
 * sample is taken.
 */
#ifndef WORKER_KAFKA_SESSION_FAIL_FAST_H
#define WORKER_KAFKA_SESSION_FAIL_FAST_H

#include "worker/formats/rejection.h"

enum { FAIL_FAST_SAMPLE = 100 };

typedef enum { FAIL_FAST_SAMPLING, FAIL_FAST_PASSED, FAIL_FAST_TRIPPED } fail_fast_state;

/* Zero is an empty sample. */
typedef struct {
    fail_fast_state state;
    int awaited, failed;
    rejection first;
} fail_fast;

bool fail_fast_wants_more(const fail_fast *sample);

/* Whether the record that is being read is in the sample. If so, one of the next three must follow. */
bool fail_fast_sample(fail_fast *sample);

void fail_fast_note_success(fail_fast *sample);
void fail_fast_note_failure(fail_fast *sample, reject_code code, const char *message);

/* The record has left the sample without an outcome. */
void fail_fast_forget(fail_fast *sample);

/* The input has ended for now, too soon to tell, and what is held back must not wait for ever. */
void fail_fast_note_end(fail_fast *sample);

#endif
