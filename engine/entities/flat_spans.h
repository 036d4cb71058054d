/* Spans from a label for each word: BIO, and also IO, BIOES and BILOU. An I with nothing before it starts a span. */
#ifndef HT_ENGINE_ENTITIES_FLAT_SPANS_H
#define HT_ENGINE_ENTITIES_FLAT_SPANS_H

#include "engine/entities/scoring.h"

/* Appends those that start in the words that the window owns. False: out of memory. */
bool ht_add_flat_spans(const ht_plan *plan, const ht_window_output *output, ht_spans *spans);

#endif
