/* The encoder and the planned decoders, loaded on one back end, with buffers for each of its slots. */
#ifndef HT_ENGINE_NETWORK_NETWORK_H
#define HT_ENGINE_NETWORK_NETWORK_H

#include "engine/network/plan.h"

typedef struct ht_network ht_network;

/* Fills in the options that follow from the model. If the device ran out of memory, the error is HT_ERROR_MEMORY. */
ht_network *ht_network_new(const ht_plan *plan, const ht_ops *ops, ht_backend_options options, ht_error *error);
void ht_network_free(ht_network *network);

const ht_backend_info *ht_network_describe(const ht_network *network);

/* Runs a batch on a slot that no other thread is using, and waits for it. With `everything`, no span is gated out.
 * False: the device has failed. */
bool ht_network_run(ht_network *network, int slot, const ht_batch *batch, bool everything, ht_outcome *outcome,
                    ht_error *error);

#endif
