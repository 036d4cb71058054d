/* Every figure of an evaluation, summed over its records. */
#ifndef WORKER_EVAL_SCOREBOARD_H
#define WORKER_EVAL_SCOREBOARD_H

#include "worker/eval/gold.h"

typedef struct {
    char name[96];
    tally counts;
} score_row;

typedef ARRAY(score_row) score_table;

typedef enum {
    TABLE_TYPES, /* In the order of the scheme's types. */
    TABLE_NESTING,
    TABLE_LENGTHS,
    TABLE_ELEMENTS,
    TABLE_DECODERS,   /* Empty unless results had traces. */
    TABLE_THRESHOLDS, /* Empty unless there was a sweep. Row i is at (i + 1) * SWEEP_STEP. */
    /* These are empty unless results were linked. */
    TABLE_IDS,       /* By type. An entity is right if its span, type and ids are. */
    TABLE_FOUND_IDS, /* The same, of the gold entities that were found. */
    TABLE_ABBREVIATIONS,
    TABLE_COUNT
} table_kind;

#define SWEEP_STEP 0.05

/* Set `scheme` and `outermost`, and leave the rest zero. */
typedef struct {
    label_scheme scheme;
    bool outermost; /* On both sides, what lies within a longer entity does not count. */
    uint64_t records;
    tally total;
    score_table tables[TABLE_COUNT];
} scoreboard;

void scoreboard_free(scoreboard *board);

bool scoreboard_add(scoreboard *board, const gold_record *gold, const ht_result *result, failure *error);

/* For a result that was made with a threshold of SWEEP_STEP. Spans are taken in order of falling score, so what any
 * higher threshold would give is a part of it. */
bool scoreboard_sweep(scoreboard *board, const gold_record *gold, const ht_result *result, failure *error);

/* The row of that name, added if it is new. NULL: out of memory. */
tally *score_table_row(score_table *table, const char *name);

#endif
