/* What the device found in one window, and the rules that all decoders share: a candidate's score, and which scored
 * words become a span. docs/model-format.md has the rules. */
#ifndef HT_ENGINE_ENTITIES_SCORING_H
#define HT_ENGINE_ENTITIES_SCORING_H

#include "engine/batch/batcher.h"
#include "engine/batch/document.h"
#include "engine/entities/nesting.h"
#include "engine/network/plan.h"

/* Words are numbered from the start of the window. */
typedef struct {
    const ht_document *document;
    const ht_batch_entry *entry;
    const ht_range *word_bytes;     /* By word, in the field's readable text. */
    const ht_candidate *candidates; /* The window's, by head, tail, type and decoder. */
    size_t count;
} ht_window_output;

typedef struct {
    int32_t head, tail;
    const char *type;
    float score;
    bool drop_if_joined;
    const char *group;
} ht_word_span;

float ht_candidate_score(const ht_decoder_config *config, const ht_candidate *candidate);

uint32_t ht_word_in_sentence(const ht_window_output *output, int32_t word);
bool ht_window_owns(const ht_window_output *output, int32_t head);
ht_range ht_readable_bytes(const ht_window_output *output, int32_t head, int32_t tail);

/* Appends the words as a span, if the window owns the first one and they pass the threshold and the plan's filters.
 * False: out of memory. */
bool ht_add_span(const ht_plan *plan, const ht_window_output *output, ht_word_span words, float threshold,
                 ht_spans *spans);

#endif
