/*
 * Tells a wrong configuration from bad records. If the first hundred records all fail in the same way, the fault is
 * not theirs, and a worker that went on would turn the whole topic into dead letters. Nothing is written while the
 * guard watches.
 */
#ifndef WORKER_KAFKA_SESSION_FAIL_FAST_H
#define WORKER_KAFKA_SESSION_FAIL_FAST_H

#include "worker/formats/rejection.h"

enum { GUARD_SAMPLE = 100 };

typedef enum { GUARD_WATCHING, GUARD_PASSED, GUARD_TRIPPED } guard_state;

/* Zero is a guard that has seen nothing. */
typedef struct {
    guard_state state;
    int awaited, failed;
    rejection first;
} guard;

bool guard_wants_more(const guard *watch);

/* Whether the record that is being read is in the sample. If so, one of the next three must follow. */
bool guard_sample(guard *watch);

void guard_note_success(guard *watch);
void guard_note_failure(guard *watch, reject_code code, const char *message);

/* The record has left the sample without an outcome. */
void guard_forget(guard *watch);

/* The input has ended for now, too soon to tell, and what is held back must not wait for ever. */
void guard_note_end(guard *watch);

#endif
