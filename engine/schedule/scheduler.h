/* The micro-batcher's threads. Each takes windows from the lanes in turn until its batch is full or nothing waits, runs
 * the batch on a free slot, and hands the spans back to their records. There is no timer: under load the batches fill
 * by themselves, and a lone record starts at once. A window that the cache can answer never enters a batch.
 *
 * A CPU has a thread for each slot, so a batch stays on one core from text to entities. A GPU has more threads than
 * slots, so that batches are made and unpacked while others run. */
#ifndef HT_ENGINE_SCHEDULE_SCHEDULER_H
#define HT_ENGINE_SCHEDULE_SCHEDULER_H

#include "engine/network/network.h"

typedef struct ht_scheduler ht_scheduler;

typedef struct {
    int threads;       /* At least the network's slots. */
    bool shares_cores; /* A batch that runs alone takes every core, so no other should start meanwhile. */
    bool outermost;
    size_t cache_bytes; /* 0: no cache. */
} ht_scheduler_options;

/* The plan and the network must outlive it. The calls mean what ht_engine's of the same name do. */
ht_scheduler *ht_scheduler_new(const ht_plan *plan, ht_network *network, ht_scheduler_options options, ht_error *error);
void ht_scheduler_free(ht_scheduler *scheduler);

ht_result *ht_scheduler_tag(ht_scheduler *scheduler, const ht_record *record, const ht_record_options *options,
                            ht_error *error);
bool ht_scheduler_submit(ht_scheduler *scheduler, uint64_t lane, const ht_record *record,
                         const ht_record_options *options, ht_error *error);
size_t ht_scheduler_poll(ht_scheduler *scheduler, ht_result **results, size_t capacity);
int ht_scheduler_descriptor(const ht_scheduler *scheduler);
void ht_scheduler_cancel(ht_scheduler *scheduler, uint64_t lane);
ht_engine_metrics ht_scheduler_metrics(ht_scheduler *scheduler);

#endif
