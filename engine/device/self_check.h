/* The check at start that a GPU computes what the CPU does. It also warms each of the GPU's slots. */
#ifndef HT_ENGINE_DEVICE_SELF_CHECK_H
#define HT_ENGINE_DEVICE_SELF_CHECK_H

#include "engine/network/network.h"

/* The network's candidate lists must hold every span of a sentence of this many words. */
enum { HT_SELF_CHECK_WORDS = 128 };

bool ht_self_check(const ht_plan *plan, ht_network *network, int threads, ht_error *error);

#endif
