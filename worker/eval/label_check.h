/* Finds labels that cannot be right, and the way of counting under which they would be. */
#ifndef WORKER_EVAL_LABEL_CHECK_H
#define WORKER_EVAL_LABEL_CHECK_H

#include "worker/base/log.h"
#include "worker/base/sanitize.h"
#include "worker/eval/text_cursor.h"

enum { LABEL_UNITS = 3, LABEL_CONVENTIONS = 4 };

/* A label as the file has it. */
typedef struct {
    uint32_t field;
    int64_t start, end;
    ht_string text; /* Its `data` is NULL if the label has none. */
} written_label;

/* Zero is one that has seen nothing. */
typedef struct {
    size_t records, labels;
    ht_offsets unit;
    size_t misfits[LABEL_UNITS][LABEL_CONVENTIONS]; /* If the labels were counted in that way. */
    text_cursor cursors[LABEL_UNITS];
    struct {
        size_t record;
        const char *fault;
        excerpt covered;
    } first;
} label_check;

void label_check_start_record(label_check *check);

/* The label lies within the record. */
void label_check_add(label_check *check, const ht_record *record, written_label label);

/* Says nothing if all the labels fit. */
void label_check_warn(const label_check *check, logger *log);

#endif
