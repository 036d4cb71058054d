/* The papers' analyses of each decoder's parts, from a result's traces. */
#ifndef WORKER_EVAL_DECODERS_H
#define WORKER_EVAL_DECODERS_H

#include "worker/eval/scoreboard.h"

/* Adds to TABLE_DECODERS. A decoder is held only to the gold entities of its own types. */
bool score_decoders(scoreboard *board, const gold_record *gold, const ht_result *result, failure *error);

#endif
