#include "engine/entities/nesting.h"

#include <stdlib.h>
#include <string.h>

static int by_position(const void *first, const void *second) {
    const ht_span *a = first;
    const ht_span *b = second;
    if (a->bytes.start != b->bytes.start) {
        return a->bytes.start < b->bytes.start ? -1 : 1;
    }
    if (a->bytes.end != b->bytes.end) {
        return a->bytes.end > b->bytes.end ? -1 : 1;
    }
    if (a->score != b->score) {
        return a->score > b->score ? -1 : 1;
    }
    return strcmp(a->type, b->type);
}

static int by_score(const void *first, const void *second) {
    const ht_span *a = *(const ht_span *const *)first;
    const ht_span *b = *(const ht_span *const *)second;
    if (a->score != b->score) {
        return a->score > b->score ? -1 : 1;
    }
    return (a > b) - (a < b);
}

static bool same_bytes(const ht_span *a, const ht_span *b) {
    return a->bytes.start == b->bytes.start && a->bytes.end == b->bytes.end;
}

/* `later` comes after `span` by position, and starts before it ends. */
static bool conflicts(const ht_span *span, const ht_span *later) {
    if (!same_bytes(span, later)) {
        return later->bytes.end > span->bytes.end;
    }
    bool same_group = span->group && later->group && strcmp(span->group, later->group) == 0;
    return same_group || strcmp(later->type, span->type) == 0;
}

/* Looking ahead is enough: a kept span drops its later rivals, and an earlier rival finds it on its own turn. */
static void decide(ht_span *span, const ht_span *end) {
    for (const ht_span *later = span + 1; later < end && later->bytes.start < span->bytes.end; later++) {
        if (later->state == HT_SPAN_KEPT && conflicts(span, later)) {
            span->state = HT_SPAN_DROPPED;
            return;
        }
    }
    span->state = HT_SPAN_KEPT;
    for (ht_span *later = span + 1; later < end && later->bytes.start < span->bytes.end; later++) {
        if (conflicts(span, later)) {
            later->state = HT_SPAN_DROPPED;
        }
    }
}

static bool drop_conflicts(ht_spans *spans) {
    ht_span **order = malloc(spans->count * sizeof *order);
    if (!order) {
        return false;
    }
    for (size_t i = 0; i < spans->count; i++) {
        order[i] = &spans->items[i];
        order[i]->state = HT_SPAN_UNDECIDED;
    }
    qsort(order, spans->count, sizeof *order, by_score);
    for (size_t i = 0; i < spans->count; i++) {
        if (order[i]->state == HT_SPAN_UNDECIDED) {
            decide(order[i], spans->items + spans->count);
        }
    }
    free(order);
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        if (spans->items[i].state == HT_SPAN_KEPT) {
            spans->items[kept++] = spans->items[i];
        }
    }
    spans->count = kept;
    return true;
}

/* Returns false if some spans may conflict, in which case the parents are not final. */
static bool link_parents(ht_span *spans, size_t count) {
    bool clean = true;
    int32_t open = -1; /* The innermost span that is still open; its ancestors are the others. */
    for (size_t i = 0; i < count; i++) {
        ht_span *span = &spans[i];
        if (open >= 0 && same_bytes(span, &spans[open])) {
            span->parent = spans[open].parent;
            span->depth = spans[open].depth;
            clean = false;
            continue;
        }
        for (; open >= 0 && spans[open].bytes.end < span->bytes.end; open = spans[open].parent) {
            clean = clean && spans[open].bytes.end <= span->bytes.start;
        }
        span->parent = open;
        span->depth = open < 0 ? 0 : spans[open].depth + 1;
        open = (int32_t)i;
    }
    return clean;
}

bool ht_nest(ht_spans *spans) {
    if (spans->count == 0) {
        return true;
    }
    qsort(spans->items, spans->count, sizeof *spans->items, by_position);
    if (link_parents(spans->items, spans->count)) {
        return true;
    }
    if (!drop_conflicts(spans)) {
        return false;
    }
    link_parents(spans->items, spans->count);
    return true;
}

void ht_keep_outermost(ht_spans *spans) {
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        if (spans->items[i].parent < 0) {
            spans->items[kept++] = spans->items[i];
        }
    }
    spans->count = kept;
}
