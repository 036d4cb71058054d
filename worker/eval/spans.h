/* Sets of typed spans, and how well one matches another. Nothing here does I/O. */
#ifndef WORKER_EVAL_SPANS_H
#define WORKER_EVAL_SPANS_H

#include <stdint.h>

#include "worker/base/array.h"

typedef enum {
    SPAN_INNER = 1, /* It lies within a longer one. */
    SPAN_OUTER = 2, /* It contains a shorter one. */
    SPAN_TWIN = 4,  /* Another has the same extent. */
} span_nesting;

/* Two spans are the same if their first four members are. */
typedef struct {
    uint32_t field, start, end; /* The end is exclusive. */
    uint32_t type;
    float score;
    uint32_t first_id, id_count; /* Of a gold span: its part of the record's ids. */
    unsigned nesting;            /* Set by spans_tidy. */
} span;

typedef ARRAY(span) span_set;

/* Sorts by place, longest first; keeps the best scored of those that are the same; and works out the nesting.
 * Every function below wants a tidy set, and leaves one. */
void spans_tidy(span_set *set);

const span *spans_find(const span_set *set, span wanted);
bool spans_hold(const span_set *set, span wanted);
bool spans_same_extent(span a, span b);

void spans_keep_outermost(span_set *set);
void spans_keep_from_score(span_set *set, float least);

/* Takes spans in order of falling score, and drops each that crosses one already taken, as the engine does. */
void spans_drop_crossing(span_set *set);

typedef enum { KEEP_START = 1, KEEP_END = 2, KEEP_TYPE = 4 } span_parts;

/* Replaces `out` with the spans reduced to some of their parts. False: out of memory. */
bool spans_project(const span_set *set, unsigned parts, span_set *out);

typedef struct {
    uint64_t gold, predicted;
    /* Gold spans that were predicted, and predicted ones that are gold. They differ only in a class that a span may
     * be in on one side alone, such as "nested". */
    uint64_t found, correct;
} tally;

void tally_add(tally *sum, const span_set *gold, const span_set *predicted);

/* In percent; 0 where there is nothing to divide by. */
double tally_precision(tally counts);
double tally_recall(tally counts);
double tally_f1(tally counts);

#endif
