/* The decoders look closely only at what passes a gate, which is so little that they stay on the batch's thread. */
#include "kernels/cpu/cpu.h"

#include <math.h>
#include <string.h>

static void check_finite(ht_slot *slot, float logit) {
    if (!isfinite(logit)) {
        slot->outcome.not_finite = true;
    }
}

static void add_candidate(ht_slot *slot, ht_candidate span, int type, float logit) {
    span.type = type;
    span.logit = logit;
    if (slot->outcome.count < slot->backend->info.candidates) {
        slot->candidates[slot->outcome.count++] = span;
    } else {
        slot->outcome.overflowed = true;
    }
}

static cpu_range words_of(const ht_slot *slot, int sentence) {
    return (cpu_range){slot->batch->sentence_words[sentence], slot->batch->sentence_words[sentence + 1]};
}

/* log_softmax(logits)[i] is logits[i] − logits[best] − excess. */
typedef struct {
    int best;
    float excess;
} softmax;

static softmax log_softmax_of(ht_slot *slot, const float *logits, int count) {
    softmax found = {0};
    for (int i = 0; i < count; i++) {
        check_finite(slot, logits[i]);
        if (logits[i] > logits[found.best]) {
            found.best = i;
        }
    }
    float total = 0;
    for (int i = 0; i < count; i++) {
        total += expf(logits[i] - logits[found.best]);
    }
    found.excess = logf(total);
    return found;
}

static void tag_sentence(ht_slot *slot, const ht_buffer *gaps, const ht_buffer *scores, cpu_range words,
                         const float *moves) {
    uint8_t *sources = (uint8_t *)slot->decoding; /* Bit t: the best tag before tag t. */
    float outside = 0;
    float inside = 0;
    for (int w = words.first; w < words.end - 1; w++) {
        if (w > words.first) {
            const float ways[4] = {outside + moves[0], outside + moves[1], inside + moves[2], inside + moves[3]};
            sources[w - words.first] = (ways[2] > ways[0]) | (ways[3] > ways[1]) << 1;
            outside = fmaxf(ways[0], ways[2]);
            inside = fmaxf(ways[1], ways[3]);
        }
        outside += cpu_row(scores, w)[0];
        inside += cpu_row(scores, w)[1];
        check_finite(slot, outside + inside);
    }
    *cpu_row(gaps, words.end - 1) = 0;
    int tag = inside > outside;
    for (int w = words.end - 2; w >= words.first; w--) {
        *cpu_row(gaps, w) = tag;
        tag = sources[w - words.first] >> tag & 1;
    }
}

void cpu_tag_gaps(ht_slot *slot, ht_buffer *gaps, const ht_buffer *scores, const ht_vector *transitions) {
    for (int s = 0; s < slot->batch->sentences; s++) {
        tag_sentence(slot, gaps, scores, words_of(slot, s), transitions->values);
    }
}

/* The head's gains are folded into each type's weights once, which leaves one dot product for each tail. */
static void link_head(ht_slot *slot, const ht_tail_inputs *inputs, ht_candidate span, int end, float floor) {
    int width = inputs->normed->columns;
    int types = inputs->shifts->columns;
    float *weights = slot->decoding;
    for (int type = 0; type < types; type++) {
        slot->isa->modulate(weights, cpu_row(inputs->gains, span.head), inputs->tail->values + type * width, width);
        float shift = cpu_row(inputs->shifts, span.head)[type];
        for (span.tail = span.head; span.tail < end; span.tail++) {
            int distance = cpu_smaller(span.tail - span.head, inputs->distances - 1);
            float logit = slot->isa->dot(cpu_row(inputs->normed, span.tail), weights, width) + shift +
                          inputs->distance->values[distance * types + type];
            check_finite(slot, logit);
            if (logit >= floor) {
                add_candidate(slot, span, type, logit);
            }
        }
    }
}

void cpu_link_tails(ht_slot *slot, const ht_tail_inputs *inputs, ht_selection selection) {
    ht_candidate span = {.decoder = selection.decoder, .connected = 1};
    for (int s = 0; s < slot->batch->sentences; s++) {
        cpu_range words = words_of(slot, s);
        for (span.head = words.first; span.head < words.end; span.head++) {
            span.gate_logit = *cpu_row(inputs->heads, span.head);
            check_finite(slot, span.gate_logit);
            if (span.gate_logit >= selection.gate) {
                link_head(slot, inputs, span, words.end, selection.floor);
            }
        }
    }
}

/* `inside` is the sum of the span's rows of `insides`. What follows it is scratch. */
static void classify_region(ht_slot *slot, const ht_region_inputs *inputs, ht_candidate span, float *inside,
                            float floor) {
    const cpu_isa *isa = slot->isa;
    int width = inputs->insides->columns;
    float *features = inside + cpu_padded(width);
    float *logits = features + cpu_padded(width);
    isa->blend(features, cpu_row(inputs->heads, span.head), 1, cpu_row(inputs->tails, span.tail), 1, width);
    isa->blend(features, features, 1, inside, 1.0F / (span.tail - span.head + 1), width);
    isa->gelu(features, width);
    for (int label = 0; label <= inputs->types; label++) {
        logits[label] = inputs->classifier_bias->values[label] +
                        isa->dot(features, inputs->classifier->values + label * width, width);
    }
    softmax weights = log_softmax_of(slot, logits, 1 + inputs->types);
    for (int type = 0; type < inputs->types; type++) {
        float logit = logits[1 + type] - logits[weights.best] - weights.excess;
        if (logit >= floor) {
            add_candidate(slot, span, type, logit);
        }
    }
}

static void pair_head(ht_slot *slot, const ht_region_inputs *inputs, int head, int end, ht_selection selection) {
    const cpu_isa *isa = slot->isa;
    int width = inputs->insides->columns;
    float *inside = memset(slot->decoding, 0, cpu_padded(width) * sizeof *inside);
    int summed = head;
    ht_candidate span = {.head = head, .decoder = selection.decoder, .connected = 1};
    for (span.tail = head; span.tail < end && (span.connected || inputs->keep_unconnected); span.tail++) {
        span.gate_logit =
            *cpu_row(inputs->head_scores, head) + inputs->width->values[span.tail - head] +
            isa->dot(cpu_row(inputs->queries, head), cpu_row(inputs->keys, span.tail), inputs->keys->columns);
        check_finite(slot, span.gate_logit);
        if (span.gate_logit >= selection.gate) {
            for (; summed <= span.tail; summed++) {
                isa->blend(inside, inside, 1, cpu_row(inputs->insides, summed), 1, width);
            }
            classify_region(slot, inputs, span, inside, selection.floor);
        }
        span.connected &= *cpu_row(inputs->gaps, span.tail) == 1;
    }
}

void cpu_classify_regions(ht_slot *slot, const ht_region_inputs *inputs, ht_selection selection) {
    for (int s = 0; s < slot->batch->sentences; s++) {
        cpu_range words = words_of(slot, s);
        for (int head = words.first; head < words.end; head++) {
            pair_head(slot, inputs, head, cpu_smaller(words.end, head + inputs->longest), selection);
        }
    }
}

void cpu_label_words(ht_slot *slot, const ht_buffer *logits, ht_selection selection) {
    for (int word = 0; word < slot->batch->words; word++) {
        const ht_candidate span = {word, word, .decoder = selection.decoder, .connected = 1};
        const float *row = cpu_row(logits, word);
        softmax weights = log_softmax_of(slot, row, logits->columns);
        for (int label = 0; label < logits->columns; label++) {
            float logit = row[label] - row[weights.best] - weights.excess;
            if (label == weights.best || logit >= selection.floor) {
                add_candidate(slot, span, label, logit);
            }
        }
    }
}
