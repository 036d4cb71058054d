/* The labels of one record: {"entities": [{"start", "end", "type"}, ...]} beside its tokens or its text. */
#ifndef WORKER_EVAL_GOLD_H
#define WORKER_EVAL_GOLD_H

#include "worker/base/array.h"
#include "worker/config/option.h"
#include "worker/eval/label_check.h"
#include "worker/eval/spans.h"
#include "worker/records/passthrough.h"

/* How labels are read, and the types that have come up: a span's type is an index into `types`. */
typedef struct {
    string_list renames;     /* "OLD=NEW" */
    const string_list *only; /* The types that count; all, if it is empty. */
    string_list types;
    label_check check;
    bool links; /* Ids and abbreviations are read too. */
} label_scheme;

/* Adds the type if it is new. */
bool label_index(label_scheme *scheme, const char *type, uint32_t *index, failure *error);

/* Spans count tokens where the record has them, and else bytes. */
typedef struct {
    span_set spans;
    ARRAY(uint32_t) token_starts; /* In the tokens joined by spaces; empty for raw text. */
    string_list ids;
    bool has_abbreviations;
    string_list abbreviations; /* Short and long forms in turn. */
} gold_record;

/* `record` and `passthrough` are what the same `json` was decoded to. Free `out` even if this fails. */
bool gold_read(gold_record *out, ht_string json, const ht_record *record, const record_passthrough *passthrough,
               label_scheme *scheme, failure *error);
void gold_free(gold_record *gold);

/* Where some bytes of the record lie, as its spans count: the tokens that cover them, if it has tokens. */
span gold_place(const gold_record *gold, uint32_t field, uint32_t byte_start, uint32_t byte_end);

#endif
