#include "engine/entities/traces.h"

#include <stdlib.h>
#include <string.h>

bool ht_add_traces(const ht_plan *plan, const ht_window_output *output, ht_traces *traces) {
    if (!ht_array_reserve(traces, output->count)) {
        return false;
    }
    uint32_t field = output->entry->field;
    uint32_t field_start = ht_document_field_start(output->document, field);
    for (size_t i = 0; i < output->count; i++) {
        const ht_candidate *candidate = &output->candidates[i];
        if (!ht_window_owns(output, candidate->head)) {
            continue;
        }
        const ht_planned_decoder *decoder = &plan->decoders[candidate->decoder];
        const ht_decoder_config *config = decoder->config;
        ht_range bytes =
            ht_document_source(output->document, field, ht_readable_bytes(output, candidate->head, candidate->tail));
        float score = ht_candidate_score(config, candidate);
        traces->items[traces->count++] = (ht_trace){
            .decoder = config->name,
            .kind = config->kind,
            .type = config->labels ? config->labels[candidate->type] : config->types[candidate->type],
            .field = field,
            .sentence = output->entry->sentence,
            .head = ht_word_in_sentence(output, candidate->head),
            .tail = ht_word_in_sentence(output, candidate->tail),
            .byte_start = bytes.start - field_start,
            .byte_end = bytes.end - field_start,
            .gate_logit = candidate->gate_logit,
            .logit = candidate->logit,
            .score = score,
            .gate_open = candidate->gate_logit >= decoder->selection.gate,
            .connected = candidate->connected,
            .above_threshold = score >= (plan->decoder == HT_DECODER_BOTH ? config->threshold : decoder->threshold),
        };
    }
    return true;
}

static int compare_traces(const void *first, const void *second) {
    const ht_trace *a = first;
    const ht_trace *b = second;
    if (a->sentence != b->sentence) {
        return a->sentence < b->sentence ? -1 : 1;
    }
    if (a->head != b->head) {
        return a->head < b->head ? -1 : 1;
    }
    if (a->tail != b->tail) {
        return a->tail < b->tail ? -1 : 1;
    }
    int by_decoder = strcmp(a->decoder, b->decoder);
    return by_decoder != 0 ? by_decoder : strcmp(a->type, b->type);
}

void ht_sort_traces(ht_traces *traces) {
    if (traces->count > 1) {
        qsort(traces->items, traces->count, sizeof *traces->items, compare_traces);
    }
}
