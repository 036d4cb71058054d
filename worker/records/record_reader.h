/*
 * A message's bytes in, a record for the engine out.
 *
 * A decoder keeps its scratch space between calls, so each thread makes its own. What has to outlive the call, until
 * the result is encoded on whichever thread, is the ticket.
 */
#ifndef WORKER_RECORDS_RECORD_READER_H
#define WORKER_RECORDS_RECORD_READER_H

#include "worker/formats/schema_source.h"
#include "worker/records/passthrough.h"
#include "worker/records/settings.h"

typedef struct record_decoder record_decoder;

/* A part that is absent has NULL data. Tombstones are not decoded. */
typedef struct {
    ht_string value, key;
    ht_string schema_header; /* The value of SCHEMA_ID_HEADER. */
} record_message;

typedef enum {
    DECODED,        /* Submit the record. */
    DECODE_SKIPPED, /* input.where leaves it out: count it. */
    DECODE_REJECTED,
    DECODE_WAITING, /* Its schema is being fetched: decode it again once the source has news. */
    DECODE_NO_MEMORY,
} decode_status;

typedef struct {
    /* With offsets, markup and newlines set. Its parts last until the decoder's next call, and no longer than the
     * message. It may have none, as for a null text. */
    ht_record record;
    record_ticket *ticket; /* The caller's to free. NULL unless DECODED. */
    ht_string id;          /* Also of a rejected record, if it could be read. Lasts as the parts do. */
    rejection why;
} decoded_record;

/* Checks the settings and reads input.schema. `schemas` is NULL without a registry. Both must outlive the decoder. */
record_decoder *record_decoder_new(const record_settings *settings, const schema_source *schemas, failure *error);
void record_decoder_free(record_decoder *decoder);

decode_status record_decode(record_decoder *decoder, const record_message *message, decoded_record *out);

#endif
