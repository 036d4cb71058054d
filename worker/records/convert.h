/* The other direction, for `produce` and `consume`: a file's records to input messages, and any message to a JSON line.
 */
#ifndef WORKER_RECORDS_CONVERT_H
#define WORKER_RECORDS_CONVERT_H

#include "worker/records/record_reader.h"

typedef struct record_converter record_converter;

/* `schemas` is NULL without a registry. Both must outlive the converter, which serves one thread. */
record_converter *converter_new(const record_settings *settings, const schema_source *schemas, failure *error);
void converter_free(record_converter *converter);

/* As record_reader_set_monitor, for convert_to_input. */
void converter_set_monitor(record_converter *converter, path_monitor *monitor);

typedef struct {
    ht_string bytes; /* These two last until the converter's next call, and no longer than its input. */
    ht_string id;    /* From convert_to_input: a good key for the message. NULL data if there is none. */
    rejection why;
} converted_record;

/* Whether the messages will be Avro of schemas/sentence.avsc, which has to be registered first. They are unless the
 * settings ask for JSON or text, or read fields which that schema lacks: then a record is checked and sent as it is. */
bool converter_writes_avro(const record_converter *converter);

/* A record of a file to a message that `run` reads with the same settings. `schema_id` may be NO_SCHEMA_ID. Records
 * that `run` will skip or turn into tombstones are ready too, and it never waits. */
record_status convert_to_input(record_converter *converter, const record_message *record, int64_t schema_id,
                               converted_record *out);

/* Avro or JSON to one line of JSON, without its newline. Never skips. */
record_status convert_to_json(record_converter *converter, const record_message *message, converted_record *out);

#endif
