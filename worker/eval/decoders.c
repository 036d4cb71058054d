#include "worker/eval/decoders.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GOLD,       /* Of the decoder's types. */
    GOLD_PAIRS, /* The same without types. */
    GOLD_GAPS,  /* A gap is the span of its two words. */
    ALONE,
    GATED, /* Spans whose head (HTLinker) or pair (HIT) passed the gate. */
    GAPS,
    UNCONSTRAINED,
    FROM_GOLD_PAIRS,
    LIKELY, /* Those where it is likelier than not, which is how the papers judge these parts. */
    GOLD_HEADS,
    HEADS,
    SET_COUNT
};

/* One decoder on one record. */
typedef struct {
    scoreboard *board;
    const gold_record *gold;
    const ht_result *result;
    const char *name;
    ht_decoder kind;
    span_set sets[SET_COUNT];
    bool failed;
} decoder_scores;

static void add(decoder_scores *scores, int set, span found) {
    scores->failed |= !array_push(&scores->sets[set], found);
}

static bool is_own(const decoder_scores *scores, const ht_trace *trace) {
    return trace->decoder == scores->name || strcmp(trace->decoder, scores->name) == 0;
}

static bool counts_type(const decoder_scores *scores, const char *type) {
    const string_list *only = scores->board->scheme.only;
    bool found = !only->count;
    for (size_t i = 0; !found && i < only->count; i++) {
        found = strcmp(only->items[i], type) == 0;
    }
    return found;
}

static void choose_gold(decoder_scores *scores) {
    for (size_t i = 0; i < scores->gold->spans.count; i++) {
        const span entity = scores->gold->spans.items[i];
        const char *type = scores->board->scheme.types.items[entity.type];
        for (size_t j = 0; j < scores->result->trace_count; j++) {
            if (is_own(scores, &scores->result->traces[j]) && strcmp(scores->result->traces[j].type, type) == 0) {
                add(scores, GOLD, entity);
                break;
            }
        }
    }
    spans_tidy(&scores->sets[GOLD]);
    scores->failed |= !spans_project(&scores->sets[GOLD], KEEP_START | KEEP_END, &scores->sets[GOLD_PAIRS]);
}

static bool lies_in_gold(const decoder_scores *scores, span place) {
    const span_set *gold = &scores->sets[GOLD_PAIRS];
    for (size_t i = 0; i < gold->count; i++) {
        if (gold->items[i].field == place.field && gold->items[i].start <= place.start &&
            place.end <= gold->items[i].end) {
            return true;
        }
    }
    return false;
}

static void add_trace(decoder_scores *scores, const ht_trace *trace, uint32_t type) {
    const span place = gold_place(scores->gold, trace->field, trace->byte_start, trace->byte_end);
    span typed = place;
    typed.type = type;
    typed.score = trace->score;
    if (trace->gate_open) {
        add(scores, GATED, place);
    }
    if (trace->gate_logit >= 0) {
        add(scores, LIKELY, place);
    }
    if (trace->gate_open && trace->above_threshold && counts_type(scores, trace->type)) {
        add(scores, UNCONSTRAINED, typed);
        if (trace->connected) {
            add(scores, ALONE, typed);
        }
    }
    if (trace->tail == trace->head + 1) {
        /* In bytes, as one token may hold several gaps. */
        const span gap = {.field = trace->field, .start = trace->byte_start, .end = trace->byte_end};
        if (trace->connected) {
            add(scores, GAPS, gap);
        }
        if (lies_in_gold(scores, place)) {
            add(scores, GOLD_GAPS, gap);
        }
    }
    if (trace->connected && spans_hold(&scores->sets[GOLD_PAIRS], place)) {
        typed.score = expf(trace->logit);
        add(scores, FROM_GOLD_PAIRS, typed);
    }
}

/* The paper's classifier: each region takes its likeliest type, unless "no entity" is likelier still. */
static void classify_regions(span_set *regions) {
    size_t kept = 0;
    for (size_t first = 0, end; first < regions->count; first = end) {
        span best = regions->items[first];
        float none = 1;
        for (end = first; end < regions->count && spans_same_extent(regions->items[end], best); end++) {
            none -= regions->items[end].score;
            best = regions->items[end].score > best.score ? regions->items[end] : best;
        }
        if (best.score > none) {
            regions->items[kept++] = best;
        }
    }
    regions->count = kept;
}

static void report(decoder_scores *scores, const char *what, int gold, int predicted) {
    char name[128];
    snprintf(name, sizeof name, "%s: %s", scores->name, what);
    tally *row = score_table_row(&scores->board->tables[TABLE_DECODERS], name);
    scores->failed |= !row;
    if (row) {
        tally_add(row, &scores->sets[gold], &scores->sets[predicted]);
    }
}

static void report_entities(decoder_scores *scores, const char *what, int predicted) {
    spans_drop_crossing(&scores->sets[predicted]);
    if (scores->board->outermost) {
        spans_keep_outermost(&scores->sets[GOLD]);
        spans_keep_outermost(&scores->sets[predicted]);
    }
    report(scores, what, GOLD, predicted);
}

static void report_heads(decoder_scores *scores, const char *what, int predicted) {
    scores->failed |= !spans_project(&scores->sets[GOLD_PAIRS], KEEP_START, &scores->sets[GOLD_HEADS]) ||
                      !spans_project(&scores->sets[predicted], KEEP_START, &scores->sets[HEADS]);
    report(scores, what, GOLD_HEADS, HEADS);
}

static void report_all(decoder_scores *scores) {
    span_set *sets = scores->sets;
    for (int set = 0; set < SET_COUNT; set++) {
        spans_tidy(&sets[set]);
    }
    report_entities(scores, "alone", ALONE);
    if (scores->kind == HT_DECODER_HTLINKER) {
        report_heads(scores, "head tagger", LIKELY);
        report_heads(scores, "heads past the gate", GATED);
        return;
    }
    report(scores, "pair detector", GOLD_PAIRS, LIKELY);
    report(scores, "pairs past the gate", GOLD_PAIRS, GATED);
    report(scores, "gap tagger", GOLD_GAPS, GAPS);
    classify_regions(&sets[FROM_GOLD_PAIRS]);
    report_entities(scores, "with gold pairs", FROM_GOLD_PAIRS);
    report_entities(scores, "without the gap constraint", UNCONSTRAINED);
}

static bool score_one(decoder_scores scores, failure *error) {
    bool ok = true;
    choose_gold(&scores);
    for (size_t i = 0; ok && i < scores.result->trace_count; i++) {
        const ht_trace *trace = &scores.result->traces[i];
        uint32_t type;
        if (!is_own(&scores, trace)) {
            continue;
        }
        ok = label_index(&scores.board->scheme, trace->type, &type, error);
        if (ok) {
            add_trace(&scores, trace, type);
        }
    }
    report_all(&scores);
    for (int set = 0; set < SET_COUNT; set++) {
        free(scores.sets[set].items);
    }
    if (ok && scores.failed) {
        return fail_memory(error);
    }
    return ok;
}

bool score_decoders(scoreboard *board, const gold_record *gold, const ht_result *result, failure *error) {
    ARRAY(const char *) done = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < result->trace_count; i++) {
        const ht_trace *trace = &result->traces[i];
        bool is_new = trace->kind != HT_DECODER_BIO;
        for (size_t j = 0; is_new && j < done.count; j++) {
            is_new = strcmp(done.items[j], trace->decoder) != 0;
        }
        if (is_new) {
            const decoder_scores scores = {
                .board = board, .gold = gold, .result = result, .name = trace->decoder, .kind = trace->kind};
            if (array_push(&done, trace->decoder)) {
                ok = score_one(scores, error);
            } else {
                ok = fail_memory(error);
            }
        }
    }
    free(done.items);
    return ok;
}
