#include "engine/entities/scoring.h"

#include "engine/entities/joined_spans.h"
#include "engine/text/quotes.h"

#include <math.h>

/* To the model a megabyte of base64 is one unknown word, which it may well take for a name. */
enum { LONGEST_NAME_BYTES = 2000 };

static float sigmoid(float logit) {
    return 1 / (1 + expf(-logit));
}

static float score_of(const ht_decoder_config *config, const ht_candidate *candidate) {
    float type = config->kind == HT_DECODER_HTLINKER ? sigmoid(candidate->logit) : expf(candidate->logit);
    return fminf(1, powf(sigmoid(candidate->gate_logit), config->gate_weight) * type);
}

static uint32_t in_sentence(const ht_found *found, int32_t word) {
    return found->entry->window.start + (uint32_t)(word - found->first_word);
}

static bool owns(const ht_found *found, int32_t head) {
    uint32_t word = in_sentence(found, head);
    return word >= found->entry->window.owned_start && word < found->entry->window.owned_end;
}

static ht_range readable_bytes(const ht_found *found, int32_t head, int32_t tail) {
    return (ht_range){found->word_bytes[head].start, found->word_bytes[tail].end};
}

typedef struct {
    int32_t head, tail;
    const char *type;
    float score;
    bool must_not_bridge;
} word_span;

static bool offer(const ht_plan *plan, const ht_found *found, word_span words, float threshold, ht_spans *spans) {
    if (words.score < threshold || !owns(found, words.head) || !ht_plan_keeps(plan, words.type, words.score)) {
        return true;
    }
    uint32_t field = found->entry->field;
    ht_string readable = ht_document_readable(found->document, field);
    ht_range seen = readable_bytes(found, words.head, words.tail);
    if (plan->model->spelling.plain_punctuation) {
        seen = ht_without_outer_quotes(readable, seen);
    }
    if (seen.end - seen.start > LONGEST_NAME_BYTES) {
        return true;
    }
    ht_span span = {
        .bytes = ht_document_source(found->document, field, seen),
        .type = words.type,
        .score = words.score,
        .field = field,
        .sentence = found->entry->sentence,
        .seen = {readable.data + seen.start, seen.end - seen.start},
        .must_not_bridge = words.must_not_bridge,
    };
    return ht_array_push(spans, span);
}

/* A batch that also holds a traced record brings every span, so the selection is applied here again. */
static float share_of(const ht_planned_decoder *decoder, const ht_candidate *candidate) {
    bool selected = candidate->connected && candidate->gate_logit >= decoder->selection.gate &&
                    candidate->logit >= decoder->selection.floor;
    return selected ? decoder->weight * score_of(decoder->config, candidate) : 0;
}

static bool is_partner(const ht_candidate *first, const ht_candidate *second) {
    return second->head == first->head && second->tail == first->tail && second->type == first->type &&
           second->decoder == first->decoder + 1;
}

static bool score_nested(const ht_plan *plan, const ht_found *found, ht_spans *spans) {
    size_t first = spans->count;
    bool drops_bridges = false;
    for (size_t i = 0; i < found->count; i++) {
        const ht_candidate *candidate = &found->candidates[i];
        const ht_planned_decoder *decoder = &plan->decoders[candidate->decoder];
        word_span words = {candidate->head, candidate->tail, decoder->config->types[candidate->type],
                           share_of(decoder, candidate), decoder->config->drops_bridges};
        drops_bridges |= words.must_not_bridge;
        if (decoder->merged_with_next && i + 1 < found->count && is_partner(candidate, candidate + 1)) {
            words.score = fminf(1, words.score + share_of(decoder + 1, &found->candidates[++i]));
        }
        if (words.score > 0 && !offer(plan, found, words, decoder->threshold, spans)) {
            return false;
        }
    }
    return !drops_bridges || ht_drop_bridges(spans, first);
}

/* The best label of the word at *next, which moves to the following word. */
static const ht_candidate *best_label(const ht_found *found, size_t *next) {
    const ht_candidate *best = &found->candidates[*next];
    for (; *next < found->count && found->candidates[*next].head == best->head; ++*next) {
        best = found->candidates[*next].logit > best->logit ? &found->candidates[*next] : best;
    }
    return best;
}

static bool end_flat_span(const ht_plan *plan, const ht_found *found, word_span *open, ht_spans *spans) {
    word_span words = *open;
    words.score /= (float)(words.tail - words.head + 1);
    open->type = NULL;
    return !words.type || offer(plan, found, words, plan->decoders[0].threshold, spans);
}

/* BIO, and also IO, BIOES and BILOU. An I with nothing before it starts a span. */
static bool score_flat(const ht_plan *plan, const ht_found *found, ht_spans *spans) {
    const ht_decoder_config *config = plan->decoders[0].config;
    word_span open = {0};
    for (size_t next = 0; next < found->count;) {
        const ht_candidate *word = best_label(found, &next);
        const char *type = config->types[word->type];
        const char *label = config->labels[word->type];
        int prefix = label[1] == '-' ? label[0] : 'I';
        bool single = prefix == 'S' || prefix == 'U';
        if ((type != open.type || prefix == 'B' || single) && !end_flat_span(plan, found, &open, spans)) {
            return false;
        }
        if (!open.type) {
            open = (word_span){.head = word->head, .type = type};
        }
        open.tail = word->head;
        open.score += score_of(config, word);
        if ((prefix == 'E' || prefix == 'L' || single) && !end_flat_span(plan, found, &open, spans)) {
            return false;
        }
    }
    return end_flat_span(plan, found, &open, spans);
}

bool ht_score_spans(const ht_plan *plan, const ht_found *found, ht_spans *spans) {
    return plan->decoder == HT_DECODER_BIO ? score_flat(plan, found, spans) : score_nested(plan, found, spans);
}

bool ht_trace_spans(const ht_plan *plan, const ht_found *found, ht_traces *traces) {
    if (!ht_array_reserve(traces, found->count)) {
        return false;
    }
    uint32_t field = found->entry->field;
    uint32_t field_start = ht_document_field_start(found->document, field);
    for (size_t i = 0; i < found->count; i++) {
        const ht_candidate *candidate = &found->candidates[i];
        if (!owns(found, candidate->head)) {
            continue;
        }
        const ht_planned_decoder *decoder = &plan->decoders[candidate->decoder];
        const ht_decoder_config *config = decoder->config;
        ht_range bytes =
            ht_document_source(found->document, field, readable_bytes(found, candidate->head, candidate->tail));
        float score = score_of(config, candidate);
        traces->items[traces->count++] = (ht_trace){
            .decoder = config->name,
            .kind = config->kind,
            .type = config->labels ? config->labels[candidate->type] : config->types[candidate->type],
            .field = field,
            .sentence = found->entry->sentence,
            .head = in_sentence(found, candidate->head),
            .tail = in_sentence(found, candidate->tail),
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
