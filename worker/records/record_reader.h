/*
 * A message's bytes in, a record for the engine out.
 *
 * A decoder keeps its scratch space between calls, so each thread makes its own. What has to outlive the call, until
 * the result is encoded on whichever thread, is the passthrough.
 */
#ifndef WORKER_RECORDS_RECORD_READER_H
#define WORKER_RECORDS_RECORD_READER_H

#include "worker/formats/schema_source.h"
#include "worker/records/passthrough.h"
#include "worker/records/settings.h"

typedef struct record_reader record_reader;

/* A part that is absent has NULL data. Tombstones are not decoded. */
typedef struct {
    ht_string value, key;
    ht_string schema_header; /* The value of SCHEMA_ID_HEADER. */
    input_format format;     /* INPUT_AUTO: as input.format says. The records of a file have their own. */
} record_message;

typedef enum {
    RECORD_READY,   /* Submit the record. */
    RECORD_SKIPPED, /* input.where leaves it out: count it. */
    RECORD_REJECTED,
    RECORD_WAITING, /* Its schema is being fetched: decode it again once the source has news. */
    RECORD_NO_MEMORY,
} record_status;

typedef struct {
    /* With offsets, markup and newlines set. Its parts last until the decoder's next call, and no longer than the
     * message. It may have none, as for a null text. */
    ht_record record;
    record_passthrough *passthrough; /* The caller's to free. NULL unless RECORD_READY. */
    ht_string id;                    /* Also of a rejected record, if it could be read. Lasts as the parts do. */
    rejection why;
} input_record;

/* Checks the settings and reads input.schema. `schemas` is NULL without a registry. Both must outlive the decoder. */
record_reader *record_reader_new(const record_settings *settings, const schema_source *schemas, failure *error);
void record_reader_free(record_reader *decoder);

record_status record_read(record_reader *decoder, const record_message *message, input_record *out);

#endif
