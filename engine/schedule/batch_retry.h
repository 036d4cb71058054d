/* Runs a batch, and runs it again in parts if it must. A batch that overflows the device's list of candidates or meets
 * a NaN is halved until the window at fault is alone, and that one is run again on the CPU in fp32. */
#ifndef HT_ENGINE_SCHEDULE_BATCH_RETRY_H
#define HT_ENGINE_SCHEDULE_BATCH_RETRY_H

#include "engine/batch/batcher.h"
#include "engine/network/network.h"

typedef struct ht_batch_retry ht_batch_retry;

/* The plan and the network must outlive it. NULL: out of memory. */
ht_batch_retry *ht_batch_retry_new(const ht_plan *plan, ht_network *network);
void ht_batch_retry_free(ht_batch_retry *retry);

/* Replaces `found`, in any order, and sets the status of an entry that could not be run.
 * False: the whole batch failed, through no fault of its records. */
bool ht_batch_retry_run(ht_batch_retry *retry, int slot, ht_batcher *batcher, ht_candidates *found, ht_error *error);

/* By head, tail, type and decoder. */
void ht_candidates_sort(ht_candidates *candidates);

#endif
