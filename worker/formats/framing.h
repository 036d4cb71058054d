/* A message to a document: tells its format, takes off its frame and finds its schema. One thread uses a reader. */
#ifndef WORKER_FORMATS_FRAMING_H
#define WORKER_FORMATS_FRAMING_H

#include "worker/formats/value_tree.h"
#include "worker/records/record_reader.h"

typedef struct message_reader message_reader;

/* Reads input.schema. The arguments must outlive the reader. */
message_reader *message_reader_new(const record_settings *settings, const schema_source *schemas, failure *error);
void message_reader_free(message_reader *reader);

/* Plain text, and Avro whose schema is just a string, are read as one string. Never skips. */
record_status message_read(message_reader *reader, const record_message *message, input_format format,
                           value_tree *record, rejection *why);

/* Reads a key that has Confluent's frame, if the last value had a schema from the registry too. Otherwise rejects. */
record_status message_read_key(message_reader *reader, ht_string key, value_tree *record);

#endif
