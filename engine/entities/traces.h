/* Every candidate as its decoder scored it, for records that ask for a trace. */
#ifndef HT_ENGINE_ENTITIES_TRACES_H
#define HT_ENGINE_ENTITIES_TRACES_H

#include "engine/entities/scoring.h"

typedef HT_ARRAY(ht_trace) ht_traces;

/* Appends those that start in the words that the window owns. False: out of memory. */
bool ht_add_traces(const ht_plan *plan, const ht_window_output *output, ht_traces *traces);

/* By sentence, head, tail, decoder and type. */
void ht_sort_traces(ht_traces *traces);

#endif
