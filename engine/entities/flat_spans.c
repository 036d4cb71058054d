#include "engine/entities/flat_spans.h"

/* The best label of the word at *next, which moves to the following word. */
static const ht_candidate *best_label(const ht_window_output *output, size_t *next) {
    const ht_candidate *best = &output->candidates[*next];
    for (; *next < output->count && output->candidates[*next].head == best->head; ++*next) {
        if (output->candidates[*next].logit > best->logit) {
            best = &output->candidates[*next];
        }
    }
    return best;
}

static bool end_span(const ht_plan *plan, const ht_window_output *output, ht_word_span *open, ht_spans *spans) {
    if (!open->type) {
        return true;
    }
    ht_word_span words = *open;
    words.score /= (float)(words.tail - words.head + 1);
    open->type = NULL;
    return ht_add_span(plan, output, words, plan->decoders[0].threshold, spans);
}

bool ht_add_flat_spans(const ht_plan *plan, const ht_window_output *output, ht_spans *spans) {
    const ht_decoder_config *config = plan->decoders[0].config;
    ht_word_span open = {0};
    for (size_t next = 0; next < output->count;) {
        const ht_candidate *word = best_label(output, &next);
        const char *type = config->types[word->type];
        ht_label_place place = config->places[word->type];
        bool single = place == HT_LABEL_SINGLE;
        if ((type != open.type || place == HT_LABEL_BEGIN || single) && !end_span(plan, output, &open, spans)) {
            return false;
        }
        if (!open.type) {
            open = (ht_word_span){.head = word->head, .type = type};
        }
        open.tail = word->head;
        open.score += ht_candidate_score(config, word);
        if ((place == HT_LABEL_END || single) && !end_span(plan, output, &open, spans)) {
            return false;
        }
    }
    return end_span(plan, output, &open, spans);
}
