#include "engine/entities/head_tail_spans.h"

#include "engine/entities/joined_spans.h"

#include <math.h>

/* A batch that also holds a traced record brings every span, so the selection is applied here again. */
static float weighted_score(const ht_planned_decoder *decoder, const ht_candidate *candidate) {
    bool selected = candidate->connected && candidate->gate_logit >= decoder->selection.gate &&
                    candidate->logit >= decoder->selection.floor;
    if (!selected) {
        return 0;
    }
    return decoder->weight * ht_candidate_score(decoder->config, candidate);
}

static bool is_same_span_of_next_decoder(const ht_candidate *first, const ht_candidate *second) {
    return second->head == first->head && second->tail == first->tail && second->type == first->type &&
           second->decoder == first->decoder + 1;
}

bool ht_add_head_tail_spans(const ht_plan *plan, const ht_window_output *output, ht_spans *spans) {
    size_t first = spans->count;
    bool any_to_check = false;
    for (size_t i = 0; i < output->count; i++) {
        const ht_candidate *candidate = &output->candidates[i];
        const ht_planned_decoder *decoder = &plan->decoders[candidate->decoder];
        ht_word_span words = {candidate->head,
                              candidate->tail,
                              decoder->config->types[candidate->type],
                              weighted_score(decoder, candidate),
                              decoder->config->drops_bridges,
                              decoder->config->group};
        any_to_check |= words.drop_if_joined;
        if (decoder->merged_with_next && i + 1 < output->count &&
            is_same_span_of_next_decoder(candidate, candidate + 1)) {
            words.score = fminf(1, words.score + weighted_score(decoder + 1, &output->candidates[++i]));
        }
        if (words.score > 0 && !ht_add_span(plan, output, words, decoder->threshold, spans)) {
            return false;
        }
    }
    if (!any_to_check) {
        return true;
    }
    return ht_drop_joined_spans(spans, first);
}
