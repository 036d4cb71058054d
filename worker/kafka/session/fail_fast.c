#include "worker/kafka/session/fail_fast.h"

bool guard_wants_more(const guard *watch) {
    return watch->state == GUARD_WATCHING && watch->awaited + watch->failed < GUARD_SAMPLE;
}

bool guard_sample(guard *watch) {
    const bool wanted = guard_wants_more(watch);
    watch->awaited += wanted;
    return wanted;
}

void guard_forget(guard *watch) {
    watch->awaited--;
}

void guard_note_success(guard *watch) {
    guard_forget(watch);
    watch->state = GUARD_PASSED;
}

void guard_note_failure(guard *watch, reject_code code, const char *message) {
    guard_forget(watch);
    if (!watch->failed++) {
        reject(&watch->first, code, "%s", message);
    }
    if (code != watch->first.code) {
        watch->state = GUARD_PASSED;
    } else if (watch->state == GUARD_WATCHING && watch->failed == GUARD_SAMPLE) {
        watch->state = GUARD_TRIPPED;
    }
}

void guard_note_end(guard *watch) {
    if (watch->state == GUARD_WATCHING && !watch->awaited) {
        watch->state = GUARD_PASSED;
    }
}
