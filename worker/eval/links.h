/* Scores of ids and abbreviations, against labels that have "ids" and records that have "abbreviations". */
#ifndef WORKER_EVAL_LINKS_H
#define WORKER_EVAL_LINKS_H

#include "worker/eval/scoreboard.h"

typedef struct {
    const gold_record *gold;
    bool (*is_known)(void *context, const char *id);
    void *context;
    bool given; /* The result is of gold_mentions. */
} link_labels;

/* Adds to TABLE_IDS, TABLE_FOUND_IDS and TABLE_ABBREVIATIONS. An answer is right if it has an id, and none that the
 * label lacks. Recall counts the labels with an id that is known; precision counts every answer but those for a label
 * without ids. */
bool score_links(scoreboard *board, const link_labels *labels, const ht_result *result, failure *error);

/* The gold spans as mentions of the record, for the caller to free. NULL: out of memory. */
ht_entity *gold_mentions(const scoreboard *board, const gold_record *gold, const ht_record *record);

#endif
