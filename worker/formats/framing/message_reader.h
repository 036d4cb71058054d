/* A message to a value tree: tells its format, takes off its frame and finds its schema. One thread uses a reader. */
#ifndef WORKER_FORMATS_FRAMING_MESSAGE_READER_H
#define WORKER_FORMATS_FRAMING_MESSAGE_READER_H

#include "worker/formats/message.h"
#include "worker/formats/value_tree.h"

typedef struct message_reader message_reader;

/* `own_schema` is that of input.schema, and `schemas` the registry. Each may be NULL, and must outlive the reader. */
message_reader *message_reader_new(record_limits limits, const avro_tree *own_schema, const schema_source *schemas,
                                   failure *error);
void message_reader_free(message_reader *reader);

/* Plain text, HTML, and Avro whose schema is just a string, are read as one string. `format` is for a message that
 * does not know its own. Never skips or deletes. */
record_status message_read(message_reader *reader, const record_message *message, input_format format, value_tree *tree,
                           rejection *why);

/* Reads a key whose schema is named in a header, or in a prefix if the last value came with one too. Otherwise rejects.
 */
record_status message_read_key(message_reader *reader, const record_message *message, value_tree *tree);

#endif
