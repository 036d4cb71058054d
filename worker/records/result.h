/* schemas/entities.avsc in its two encodings. tests/unit/records holds both to that file. */
#ifndef WORKER_RECORDS_RESULT_H
#define WORKER_RECORDS_RESULT_H

#include <math.h>

#include "worker/formats/avro/writer.h"
#include "worker/formats/rejection.h"
#include "worker/records/passthrough.h"

typedef struct {
    const record_passthrough *passthrough;
    const ht_result *found;
    bool linked;           /* The fields of schemas/linked-entities.avsc are written too. */
    size_t sentence_count; /* 0 without output.sentences. */
    ht_string model, offset_unit;
    const record_source *source;
} output_record;

enum { SCORE_UNITS = 1000000 };

/* A score in millionths, so that both encodings give the very same number. */
static inline uint32_t score_units(float score) {
    return (uint32_t)lround(fmin(fmax(score, 0), 1) * SCORE_UNITS);
}

void result_write_avro(avro_place out, const output_record *record);
void result_write_json(buffer *out, const output_record *record);

/* The input's own members, the entities as `field`, and the rest of the result as MERGE_DETAILS_FIELD. */
void result_write_merged(buffer *out, const output_record *record, const char *field);

void rejection_write_json(buffer *out, ht_string id, const rejection *why);
void deletion_write_json(buffer *out, ht_string id);

#endif
