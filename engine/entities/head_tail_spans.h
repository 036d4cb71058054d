/* Spans from the candidates of HTLinker and HIT, alone or merged. */
#ifndef HT_ENGINE_ENTITIES_HEAD_TAIL_SPANS_H
#define HT_ENGINE_ENTITIES_HEAD_TAIL_SPANS_H

#include "engine/entities/scoring.h"

/* Appends those that start in the words that the window owns. False: out of memory. */
bool ht_add_head_tail_spans(const ht_plan *plan, const ht_window_output *output, ht_spans *spans);

#endif
