#include "worker/eval/spans.h"

#include <stdlib.h>

static int order(double a, double b) {
    return (a > b) - (a < b);
}

static int by_identity(const void *a, const void *b) {
    const span *x = a, *y = b;
    if (x->field != y->field) {
        return order(x->field, y->field);
    }
    if (x->start != y->start) {
        return order(x->start, y->start);
    }
    if (x->end != y->end) {
        return order(y->end, x->end);
    }
    return order(x->type, y->type);
}

static int by_falling_score(const void *a, const void *b) {
    const int rank = order(((const span *)b)->score, ((const span *)a)->score);
    return rank ? rank : by_identity(a, b);
}

static void sort(span_set *set, int (*compare)(const void *, const void *)) {
    if (set->count) {
        qsort(set->items, set->count, sizeof *set->items, compare);
    }
}

bool spans_same_extent(span a, span b) {
    return a.field == b.field && a.start == b.start && a.end == b.end;
}

/* In sorted order, whatever contains a span comes before it, and whatever it contains comes after. */
static void mark_nesting(span_set *set) {
    span *spans = set->items;
    uint32_t furthest = 0, nearest = UINT32_MAX;
    for (size_t i = 1; i < set->count; i++) {
        if (spans_same_extent(spans[i - 1], spans[i])) {
            spans[i].nesting = spans[i - 1].nesting |= SPAN_TWIN;
        } else if (spans[i - 1].field != spans[i].field) {
            furthest = 0;
        } else {
            furthest = spans[i - 1].end > furthest ? spans[i - 1].end : furthest;
            spans[i].nesting = furthest >= spans[i].end ? SPAN_INNER : 0;
        }
    }
    for (size_t i = set->count; i-- > 1;) {
        if (spans[i - 1].field != spans[i].field) {
            nearest = UINT32_MAX;
        } else if (!spans_same_extent(spans[i - 1], spans[i])) {
            nearest = spans[i].end < nearest ? spans[i].end : nearest;
        }
        spans[i - 1].nesting |= nearest <= spans[i - 1].end ? SPAN_OUTER : 0;
    }
}

void spans_tidy(span_set *set) {
    sort(set, by_identity);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        span next = set->items[i];
        next.nesting = 0;
        if (!kept || by_identity(&set->items[kept - 1], &next) != 0) {
            set->items[kept++] = next;
        } else if (next.score > set->items[kept - 1].score) {
            set->items[kept - 1] = next;
        }
    }
    set->count = kept;
    mark_nesting(set);
}

const span *spans_find(const span_set *set, span wanted) {
    return set->count ? bsearch(&wanted, set->items, set->count, sizeof wanted, by_identity) : NULL;
}

bool spans_hold(const span_set *set, span wanted) {
    return spans_find(set, wanted) != NULL;
}

static void keep(span_set *set, unsigned unwanted, float least) {
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (!(set->items[i].nesting & unwanted) && set->items[i].score >= least) {
            set->items[kept++] = set->items[i];
        }
    }
    set->count = kept;
    spans_tidy(set);
}

void spans_keep_outermost(span_set *set) {
    keep(set, SPAN_INNER, 0);
}

void spans_keep_from_score(span_set *set, float least) {
    keep(set, 0, least);
}

static bool starts_within_and_leaves(span a, span b) {
    return a.field == b.field && b.start < a.start && a.start < b.end && b.end < a.end;
}

void spans_drop_crossing(span_set *set) {
    sort(set, by_falling_score);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        const span next = set->items[i];
        bool crosses = false;
        for (size_t j = 0; !crosses && j < kept; j++) {
            crosses = starts_within_and_leaves(next, set->items[j]) || starts_within_and_leaves(set->items[j], next);
        }
        if (!crosses) {
            set->items[kept++] = next;
        }
    }
    set->count = kept;
    spans_tidy(set);
}

bool spans_project(const span_set *set, unsigned parts, span_set *out) {
    out->count = 0;
    for (size_t i = 0; i < set->count; i++) {
        span part = set->items[i];
        part.start = parts & KEEP_START ? part.start : 0;
        part.end = parts & KEEP_END ? part.end : 0;
        part.type = parts & KEEP_TYPE ? part.type : 0;
        if (!array_push(out, part)) {
            return false;
        }
    }
    spans_tidy(out);
    return true;
}

void tally_add(tally *sum, const span_set *gold, const span_set *predicted) {
    sum->gold += gold->count;
    sum->predicted += predicted->count;
    for (size_t i = 0; i < predicted->count; i++) {
        const bool right = spans_hold(gold, predicted->items[i]);
        sum->found += right;
        sum->correct += right;
    }
}

double tally_precision(tally counts) {
    return counts.predicted ? 100.0 * (double)counts.correct / (double)counts.predicted : 0;
}

double tally_recall(tally counts) {
    return counts.gold ? 100.0 * (double)counts.found / (double)counts.gold : 0;
}

double tally_f1(tally counts) {
    const double precision = tally_precision(counts), recall = tally_recall(counts);
    return precision + recall > 0 ? 2 * precision * recall / (precision + recall) : 0;
}
