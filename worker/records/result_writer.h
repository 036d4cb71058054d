/* A result in, a message's bytes out: schemas/entities.avsc as Avro or JSON. Each thread makes its own writer. */
#ifndef WORKER_RECORDS_RESULT_WRITER_H
#define WORKER_RECORDS_RESULT_WRITER_H

#include "worker/formats/avro/frame.h"
#include "worker/formats/rejection.h"
#include "worker/records/passthrough.h"
#include "worker/records/settings.h"

/* For ht_record.entity_bytes: the least that an entity takes in Avro and in JSON, besides its text and name. */
#define ENTITY_BYTES 18
#define JSON_ENTITY_BYTES 130

typedef struct result_writer result_writer;

/* The text of the Avro schema that results have with these settings. */
const char *result_schema(const record_settings *settings);

/* `model` is "NAME@HASH". It and the settings must outlive the writer. `format` is usually settings->output_format. */
result_writer *result_writer_new(const record_settings *settings, output_format format, const char *model,
                                 int64_t schema_id, failure *error);
void result_writer_free(result_writer *writer);

/* `source` is NULL outside Kafka. The bytes last until the writer's next call; JSON is one line, without its newline.
 * False: out of memory. */
bool result_write(result_writer *writer, const record_passthrough *passthrough, const ht_result *result,
                  const record_source *source, ht_string *bytes);

/* {"id": ..., "error": {"code": ..., "message": ...}}, whatever the writer's format. Otherwise as above. */
bool rejection_write(result_writer *writer, ht_string id, const rejection *why, ht_string *bytes);

/* {"id": ..., "deleted": true}, likewise: what stands for a tombstone outside Kafka. */
bool deletion_write(result_writer *writer, ht_string id, ht_string *bytes);

#endif
