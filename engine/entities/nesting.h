/* Which spans stay, in what order, and which is whose parent. */
#ifndef HT_ENGINE_ENTITIES_NESTING_H
#define HT_ENGINE_ENTITIES_NESTING_H

#include "engine/base/array.h"
#include "engine/text/utf8.h"

typedef struct {
    ht_range bytes;    /* Counted through all of a record's fields. Never empty. */
    const char *type;  /* Equal names have equal addresses. */
    const char *group; /* Of the decoders that found it. NULL: it competes only with its own type. */
    ht_string seen;    /* The text that the model read. */
    float score;
    uint32_t field, sentence;
    bool drop_if_joined;

    int32_t parent;
    uint32_t depth;
    enum { HT_SPAN_UNDECIDED, HT_SPAN_KEPT, HT_SPAN_DROPPED } state;
} ht_span;

typedef HT_ARRAY(ht_span) ht_spans;

/* Takes spans by falling score, and drops one that crosses a span already taken, or has its bytes and its type or
 * group. Sorts the rest by start, longest first, then score and type, and sets their parents and depths. False: out of
 * memory. */
bool ht_nest(ht_spans *spans);

/* Of nested spans, keeps those that have no parent. */
void ht_keep_outermost(ht_spans *spans);

#endif
