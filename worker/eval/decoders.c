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
} study;

static void add(study *work, int set, span found) {
    work->failed |= !ht_array_push(&work->sets[set], found);
}

static bool is_own(const study *work, const ht_trace *trace) {
    return trace->decoder == work->name || strcmp(trace->decoder, work->name) == 0;
}

static bool counts_type(const study *work, const char *type) {
    const string_list *only = work->board->scheme.only;
    bool found = !only->count;
    for (size_t i = 0; !found && i < only->count; i++) {
        found = strcmp(only->items[i], type) == 0;
    }
    return found;
}

static void choose_gold(study *work) {
    for (size_t i = 0; i < work->gold->spans.count; i++) {
        const span entity = work->gold->spans.items[i];
        const char *type = work->board->scheme.types.items[entity.type];
        for (size_t j = 0; j < work->result->trace_count; j++) {
            if (is_own(work, &work->result->traces[j]) && strcmp(work->result->traces[j].type, type) == 0) {
                add(work, GOLD, entity);
                break;
            }
        }
    }
    spans_tidy(&work->sets[GOLD]);
    work->failed |= !spans_project(&work->sets[GOLD], KEEP_START | KEEP_END, &work->sets[GOLD_PAIRS]);
}

static bool lies_in_gold(const study *work, span place) {
    const span_set *gold = &work->sets[GOLD_PAIRS];
    for (size_t i = 0; i < gold->count; i++) {
        if (gold->items[i].field == place.field && gold->items[i].start <= place.start &&
            place.end <= gold->items[i].end) {
            return true;
        }
    }
    return false;
}

static void sort_trace(study *work, const ht_trace *trace, uint32_t type) {
    const span place = gold_place(work->gold, trace->field, trace->byte_start, trace->byte_end);
    span typed = place;
    typed.type = type;
    typed.score = trace->score;
    if (trace->gate_open) {
        add(work, GATED, place);
    }
    if (trace->gate_logit >= 0) {
        add(work, LIKELY, place);
    }
    if (trace->gate_open && trace->above_threshold && counts_type(work, trace->type)) {
        add(work, UNCONSTRAINED, typed);
        if (trace->connected) {
            add(work, ALONE, typed);
        }
    }
    if (trace->tail == trace->head + 1) {
        /* In bytes, as one token may hold several gaps. */
        const span gap = {.field = trace->field, .start = trace->byte_start, .end = trace->byte_end};
        if (trace->connected) {
            add(work, GAPS, gap);
        }
        if (lies_in_gold(work, place)) {
            add(work, GOLD_GAPS, gap);
        }
    }
    if (trace->connected && spans_hold(&work->sets[GOLD_PAIRS], place)) {
        typed.score = expf(trace->logit);
        add(work, FROM_GOLD_PAIRS, typed);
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

static void report(study *work, const char *what, int gold, int predicted) {
    char name[128];
    snprintf(name, sizeof name, "%s: %s", work->name, what);
    tally *row = score_table_row(&work->board->tables[TABLE_DECODERS], name);
    work->failed |= !row;
    if (row) {
        tally_add(row, &work->sets[gold], &work->sets[predicted]);
    }
}

static void report_entities(study *work, const char *what, int predicted) {
    spans_drop_crossing(&work->sets[predicted]);
    if (work->board->outermost) {
        spans_keep_outermost(&work->sets[GOLD]);
        spans_keep_outermost(&work->sets[predicted]);
    }
    report(work, what, GOLD, predicted);
}

static void report_heads(study *work, const char *what, int predicted) {
    work->failed |= !spans_project(&work->sets[GOLD_PAIRS], KEEP_START, &work->sets[GOLD_HEADS]) ||
                    !spans_project(&work->sets[predicted], KEEP_START, &work->sets[HEADS]);
    report(work, what, GOLD_HEADS, HEADS);
}

static void report_all(study *work) {
    span_set *sets = work->sets;
    for (int set = 0; set < SET_COUNT; set++) {
        spans_tidy(&sets[set]);
    }
    report_entities(work, "alone", ALONE);
    if (work->kind == HT_DECODER_HTLINKER) {
        report_heads(work, "head tagger", LIKELY);
        report_heads(work, "heads past the gate", GATED);
        return;
    }
    report(work, "pair detector", GOLD_PAIRS, LIKELY);
    report(work, "pairs past the gate", GOLD_PAIRS, GATED);
    report(work, "gap tagger", GOLD_GAPS, GAPS);
    classify_regions(&sets[FROM_GOLD_PAIRS]);
    report_entities(work, "with gold pairs", FROM_GOLD_PAIRS);
    report_entities(work, "without the gap constraint", UNCONSTRAINED);
}

static bool score_one(study work, failure *error) {
    bool ok = true;
    choose_gold(&work);
    for (size_t i = 0; ok && i < work.result->trace_count; i++) {
        const ht_trace *trace = &work.result->traces[i];
        uint32_t type;
        if (is_own(&work, trace) && (ok = label_index(&work.board->scheme, trace->type, &type, error))) {
            sort_trace(&work, trace, type);
        }
    }
    report_all(&work);
    for (int set = 0; set < SET_COUNT; set++) {
        free(work.sets[set].items);
    }
    return ok && (!work.failed || fail_memory(error));
}

bool score_decoders(scoreboard *board, const gold_record *gold, const ht_result *result, failure *error) {
    HT_ARRAY(const char *) done = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < result->trace_count; i++) {
        const ht_trace *trace = &result->traces[i];
        bool is_new = trace->kind != HT_DECODER_BIO;
        for (size_t j = 0; is_new && j < done.count; j++) {
            is_new = strcmp(done.items[j], trace->decoder) != 0;
        }
        if (is_new) {
            const study work = {
                .board = board, .gold = gold, .result = result, .name = trace->decoder, .kind = trace->kind};
            ok = (ht_array_push(&done, trace->decoder) || fail_memory(error)) && score_one(work, error);
        }
    }
    free(done.items);
    return ok;
}
