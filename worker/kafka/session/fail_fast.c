#include "worker/kafka/session/fail_fast.h"

bool fail_fast_wants_more(const fail_fast *sample) {
    return sample->state == FAIL_FAST_SAMPLING && sample->awaited + sample->failed < FAIL_FAST_SAMPLE;
}

bool fail_fast_sample(fail_fast *sample) {
    const bool wanted = fail_fast_wants_more(sample);
    sample->awaited += wanted;
    return wanted;
}

void fail_fast_forget(fail_fast *sample) {
    sample->awaited--;
}

void fail_fast_note_success(fail_fast *sample) {
    fail_fast_forget(sample);
    sample->state = FAIL_FAST_PASSED;
}

void fail_fast_note_failure(fail_fast *sample, reject_code code, const char *message) {
    fail_fast_forget(sample);
    if (!sample->failed++) {
        reject(&sample->first, code, "%s", message);
    }
    if (code != sample->first.code) {
        sample->state = FAIL_FAST_PASSED;
    } else if (sample->state == FAIL_FAST_SAMPLING && sample->failed == FAIL_FAST_SAMPLE) {
        sample->state = FAIL_FAST_TRIPPED;
    }
}

void fail_fast_note_end(fail_fast *sample) {
    if (sample->state == FAIL_FAST_SAMPLING && !sample->awaited) {
        sample->state = FAIL_FAST_PASSED;
    }
}
