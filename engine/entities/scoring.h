/* From the candidates that a device found in one window to scored spans. docs/model-format.md has the rules. */
#ifndef HT_ENGINE_ENTITIES_SCORING_H
#define HT_ENGINE_ENTITIES_SCORING_H

#include "engine/entities/nesting.h"
#include "engine/network/plan.h"
#include "engine/schedule/batcher.h"
#include "engine/schedule/document.h"

typedef HT_ARRAY(ht_trace) ht_traces;

typedef struct {
    const ht_document *document;
    const ht_batch_entry *entry;
    int32_t first_word;             /* In the batch. */
    const ht_range *word_bytes;     /* The batch's. */
    const ht_candidate *candidates; /* The window's, by head, tail, type and decoder. */
    size_t count;
} ht_found;

/* These append what starts in the words that the window owns. False: out of memory. */
bool ht_score_spans(const ht_plan *plan, const ht_found *found, ht_spans *spans);
bool ht_trace_spans(const ht_plan *plan, const ht_found *found, ht_traces *traces);

#endif
