#include "engine/entities/scoring.h"

#include "engine/text/names.h"

#include <math.h>

/* To the model a megabyte of base64 is one unknown word, which it may well take for a name. */
enum { LONGEST_NAME_BYTES = 2000 };

static float sigmoid(float logit) {
    return 1 / (1 + expf(-logit));
}

float ht_candidate_score(const ht_decoder_config *config, const ht_candidate *candidate) {
    float type = config->kind == HT_DECODER_HTLINKER ? sigmoid(candidate->logit) : expf(candidate->logit);
    return fminf(1, powf(sigmoid(candidate->gate_logit), config->gate_weight) * type);
}

uint32_t ht_word_in_sentence(const ht_window_output *output, int32_t word) {
    return output->entry->window.start + (uint32_t)word;
}

bool ht_window_owns(const ht_window_output *output, int32_t head) {
    uint32_t word = ht_word_in_sentence(output, head);
    return word >= output->entry->window.owned_start && word < output->entry->window.owned_end;
}

ht_range ht_readable_bytes(const ht_window_output *output, int32_t head, int32_t tail) {
    return (ht_range){output->word_bytes[head].start, output->word_bytes[tail].end};
}

bool ht_add_span(const ht_plan *plan, const ht_window_output *output, ht_word_span words, float threshold,
                 ht_spans *spans) {
    if (words.score < threshold || !ht_window_owns(output, words.head)) {
        return true;
    }
    /* Where names are made to agree, a span that the caller does not want still has its vote. */
    if (plan->model->name_agreement == 0 && !ht_plan_keeps(plan, words.type, words.score)) {
        return true;
    }
    uint32_t field = output->entry->field;
    ht_string readable = ht_document_readable(output->document, field);
    ht_range seen = ht_trim_name(readable, ht_readable_bytes(output, words.head, words.tail));
    if (seen.start == seen.end) {
        return true;
    }
    if (plan->model->spelling.plain_punctuation) {
        seen = ht_without_outer_quotes(readable, seen);
    }
    if (seen.end - seen.start > LONGEST_NAME_BYTES || ht_plain_touches_url(output->document->plains[field], seen)) {
        return true;
    }
    ht_span span = {
        .bytes = ht_document_source(output->document, field, seen),
        .type = words.type,
        .group = words.group,
        .score = words.score,
        .field = field,
        .sentence = output->entry->sentence,
        .seen = {readable.data + seen.start, seen.end - seen.start},
        .drop_if_joined = words.drop_if_joined,
    };
    return ht_array_push(spans, span);
}
