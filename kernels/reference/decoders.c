/* The operations that turn word states into candidates. */
#include "kernels/reference/reference.h"

#include <math.h>

static float checked(ht_slot *slot, float logit) {
    slot->outcome.not_finite |= !isfinite(logit);
    return logit;
}

static void add_candidate(ht_slot *slot, ht_candidate candidate) {
    if (slot->outcome.count == slot->backend->info.candidates) {
        slot->outcome.overflowed = true;
        return;
    }
    slot->candidates[slot->outcome.count++] = candidate;
}

static int best_of(const float *logits, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) {
        best = logits[i] > logits[best] ? i : best;
    }
    return best;
}

static double log_sum_exp(const float *logits, int count) {
    double highest = logits[best_of(logits, count)];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += exp(logits[i] - highest);
    }
    return highest + log(sum);
}

/* Viterbi over `count` gaps, at least one. `scores` is (count, 2). */
static void best_tags(ht_slot *slot, float *tags, const float *scores, int count, const float *transitions) {
    float *came_from = slot->scratch; /* (count, 2) */
    float best[2] = {checked(slot, scores[0]), checked(slot, scores[1])};
    for (int i = 1; i < count; i++) {
        const float before[2] = {best[0], best[1]};
        for (int to = 0; to < 2; to++) {
            int from = before[1] + transitions[2 + to] > before[0] + transitions[to];
            came_from[2 * i + to] = from;
            best[to] = before[from] + transitions[2 * from + to] + checked(slot, scores[2 * i + to]);
        }
    }
    tags[count - 1] = best[1] > best[0];
    for (int i = count - 1; i > 0; i--) {
        tags[i - 1] = came_from[2 * i + (int)tags[i]];
    }
}

void ht_reference_tag_gaps(ht_slot *slot, ht_buffer *gaps, const ht_buffer *scores, const ht_vector *transitions) {
    const int32_t *starts = slot->batch->sentence_words;
    for (int s = 0; s < slot->batch->sentences; s++) {
        int last = starts[s + 1] - 1;
        if (last > starts[s]) {
            best_tags(slot, row_of(gaps, starts[s]), row_of(scores, starts[s]), last - starts[s], transitions->values);
        }
        gaps->values[last] = 0;
    }
}

static float tail_logit(const ht_tail_inputs *inputs, int head, int tail, int type) {
    int width = inputs->normed->columns;
    int distance = tail - head < inputs->distances ? tail - head : inputs->distances - 1;
    double sum = row_of(inputs->shifts, head)[type];
    sum += inputs->distance->values[distance * inputs->shifts->columns + type];
    for (int j = 0; j < width; j++) {
        sum += (double)row_of(inputs->normed, tail)[j] * row_of(inputs->gains, head)[j] *
               inputs->tail->values[type * width + j];
    }
    return sum;
}

void ht_reference_link_tails(ht_slot *slot, const ht_tail_inputs *inputs, ht_selection selection) {
    const int32_t *starts = slot->batch->sentence_words;
    for (int s = 0; s < slot->batch->sentences; s++) {
        for (int head = starts[s]; head < starts[s + 1]; head++) {
            float gate = checked(slot, inputs->heads->values[head]);
            for (int tail = head; gate >= selection.gate && tail < starts[s + 1]; tail++) {
                for (int type = 0; type < inputs->shifts->columns; type++) {
                    float logit = checked(slot, tail_logit(inputs, head, tail, type));
                    if (logit >= selection.floor) {
                        add_candidate(slot, (ht_candidate){head, tail, type, selection.decoder, 1, gate, logit});
                    }
                }
            }
        }
    }
}

/* `span` has all but its type and logit. */
static void classify(ht_slot *slot, const ht_region_inputs *inputs, ht_candidate span, float floor) {
    int width = inputs->heads->columns;
    float *features = slot->scratch;
    float *logits = features + width;
    for (int c = 0; c < width; c++) {
        double inside = 0;
        for (int w = span.head; w <= span.tail; w++) {
            inside += row_of(inputs->insides, w)[c];
        }
        features[c] = ht_reference_gelu(row_of(inputs->heads, span.head)[c] + row_of(inputs->tails, span.tail)[c] +
                                        inside / (span.tail - span.head + 1));
    }
    for (int label = 0; label <= inputs->types; label++) {
        logits[label] = checked(slot, dot(features, inputs->classifier->values + label * width, width) +
                                          inputs->classifier_bias->values[label]);
    }
    double total = log_sum_exp(logits, 1 + inputs->types);
    for (int type = 0; type < inputs->types; type++) {
        span.type = type;
        span.logit = logits[1 + type] - total;
        if (span.logit >= floor) {
            add_candidate(slot, span);
        }
    }
}

static float pair_logit(const ht_region_inputs *inputs, int head, int tail) {
    return dot(row_of(inputs->queries, head), row_of(inputs->keys, tail), inputs->keys->columns) +
           inputs->head_scores->values[head] + inputs->width->values[tail - head];
}

void ht_reference_classify_regions(ht_slot *slot, const ht_region_inputs *inputs, ht_selection selection) {
    const int32_t *starts = slot->batch->sentence_words;
    for (int s = 0; s < slot->batch->sentences; s++) {
        for (int head = starts[s]; head < starts[s + 1]; head++) {
            bool connected = true;
            for (int tail = head; tail < starts[s + 1] && tail - head < inputs->longest; tail++) {
                float gate = checked(slot, pair_logit(inputs, head, tail));
                if (gate >= selection.gate && (connected || inputs->keep_unconnected)) {
                    classify(slot, inputs, (ht_candidate){head, tail, 0, selection.decoder, connected, gate, 0},
                             selection.floor);
                }
                connected = connected && inputs->gaps->values[tail] == 1;
            }
        }
    }
}

void ht_reference_label_words(ht_slot *slot, const ht_buffer *logits, ht_selection selection) {
    for (int w = 0; w < slot->batch->words; w++) {
        const float *row = row_of(logits, w);
        int best = best_of(row, logits->columns);
        double total = log_sum_exp(row, logits->columns);
        for (int label = 0; label < logits->columns; label++) {
            float logit = checked(slot, row[label]) - total;
            if (label == best || logit >= selection.floor) {
                add_candidate(slot, (ht_candidate){w, w, label, selection.decoder, 1, 0, logit});
            }
        }
    }
}
