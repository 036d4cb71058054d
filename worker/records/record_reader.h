/*
 * A message's bytes in, a record for the engine out.
 *
 * A reader keeps its scratch space between calls, so each thread makes its own. What has to outlive the call, until
 * the result is written on whichever thread, is the passthrough.
 */
#ifndef WORKER_RECORDS_RECORD_READER_H
#define WORKER_RECORDS_RECORD_READER_H

#include "worker/formats/message.h"
#include "worker/records/passthrough.h"
#include "worker/records/path_monitor.h"
#include "worker/records/settings.h"

typedef struct record_reader record_reader;

typedef struct {
    /* With offsets, markup and newlines set. Its parts last until the reader's next call, and no longer than the
     * message. It may have none, as for a null text. */
    ht_record record;
    record_passthrough *passthrough; /* The caller's to free. NULL unless RECORD_READY or RECORD_DELETED. */
    ht_string id;                    /* Also of a rejected record, if it could be read. Lasts as the parts do. */
    const path_miss *misses;         /* They last as the parts do. */
    size_t miss_count;
    rejection why;
} input_record;

/* Checks the settings and reads input.schema. `schemas` is NULL without a registry. Both must outlive the reader. */
record_reader *record_reader_new(const record_settings *settings, const schema_source *schemas, failure *error);
void record_reader_free(record_reader *reader);

/* From now on the reader tells `monitor`, which has the same settings, what its paths meet. */
void record_reader_set_monitor(record_reader *reader, path_monitor *monitor);

record_status record_read(record_reader *reader, const record_message *message, input_record *out);

/* Ends the life of the last record's parts, and frees the scratch space that an unusually large one took. */
void record_reader_clear(record_reader *reader);

/* The record that was read last, whole. NULL if there is none. */
const value_node *record_reader_root(const record_reader *reader);

#endif
