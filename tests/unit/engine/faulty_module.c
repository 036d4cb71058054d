/* The reference back end as a module with two slots, and with the fault that HT_TEST_FAULT names. */
#include "kernels/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM_IN_PIECES = 100, LONGEST_SURVIVED = 20 };

static _Thread_local const ht_batch *running;

static bool fault_is(const char *name) {
    const char *fault = getenv("HT_TEST_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static ht_backend *open_faulty(const ht_backend_options *options, ht_backend_info *info, ht_fault *fault) {
    bool large = options->batch_pieces == 0 || options->batch_pieces > ROOM_IN_PIECES;
    if (fault_is("no memory") || (fault_is("little memory") && large)) {
        *fault = (ht_fault){true, "the test device is full"};
        return NULL;
    }
    ht_backend_options two_slots = *options;
    two_slots.threads = 2;
    return ht_reference_ops()->open(&two_slots, info, fault);
}

static void submit(ht_slot *slot, const ht_batch *batch, ht_program program, const void *context) {
    running = batch;
    ht_reference_ops()->submit(slot, batch, program, context);
}

static bool wait_faulty(ht_slot *slot, ht_outcome *outcome, ht_fault *fault) {
    ht_reference_ops()->wait(slot, outcome, fault);
    outcome->not_finite |= fault_is("nan");
    outcome->overflowed |= fault_is("overflow") && running->sentences > 1;
    if (outcome->not_finite || outcome->overflowed) {
        outcome->count = 0;
    }
    if (fault_is("wrong")) {
        ((ht_candidate *)outcome->candidates)[outcome->count - 1].logit -= 1;
    }
    *fault = (ht_fault){false, "the test device fell off its bus"};
    return !(fault_is("dies") && running->pieces > LONGEST_SURVIVED);
}

const ht_ops *ht_module_ops(void) {
    static ht_ops ops;
    ops = *ht_reference_ops();
    ops.abi += fault_is("abi");
    ops.open = open_faulty;
    ops.submit = submit;
    ops.wait = wait_faulty;
    return &ops;
}
