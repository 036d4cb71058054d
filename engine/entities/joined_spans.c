#include "engine/entities/joined_spans.h"

#include <stdlib.h>

typedef struct {
    ht_span span;
    uint32_t first_end; /* Of the shortest span with this one's type and start. */
} marked_span;

static int compare(uintptr_t a, uintptr_t b) {
    return (a > b) - (a < b);
}

static int by_type_then(const ht_span *a, const ht_span *b, int by_edge) {
    int order = compare((uintptr_t)a->type, (uintptr_t)b->type);
    if (order != 0) {
        return order;
    }
    if (by_edge != 0) {
        return by_edge;
    }
    return compare(a->bytes.end - a->bytes.start, b->bytes.end - b->bytes.start);
}

static int by_start(const void *first, const void *second) {
    const ht_span *a = first;
    const ht_span *b = second;
    return by_type_then(a, b, compare(a->bytes.start, b->bytes.start));
}

static int by_end(const void *first, const void *second) {
    const ht_span *a = &((const marked_span *)first)->span;
    const ht_span *b = &((const marked_span *)second)->span;
    return by_type_then(a, b, compare(a->bytes.end, b->bytes.end));
}

bool ht_drop_joined_spans(ht_spans *spans, size_t first) {
    size_t count = spans->count - first;
    if (count < 3) {
        return true;
    }
    marked_span *marked = calloc(count, sizeof *marked);
    if (!marked) {
        return false;
    }
    ht_span *own = spans->items + first;
    qsort(own, count, sizeof *own, by_start);
    for (size_t i = 0, shortest = 0; i < count; i++) {
        if (own[i].type != own[shortest].type || own[i].bytes.start != own[shortest].bytes.start) {
            shortest = i;
        }
        marked[i] = (marked_span){own[i], own[shortest].bytes.end};
    }
    qsort(marked, count, sizeof *marked, by_end);
    spans->count = first;
    const ht_span *shortest = &marked[0].span;
    for (size_t i = 0; i < count; i++) {
        const ht_span *span = &marked[i].span;
        if (span->type != shortest->type || span->bytes.end != shortest->bytes.end) {
            shortest = span;
        }
        if (!span->drop_if_joined || shortest->bytes.start <= marked[i].first_end + 1) {
            spans->items[spans->count++] = *span;
        }
    }
    free(marked);
    return true;
}
