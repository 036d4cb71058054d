/*
 * Writes values of one of our schemas, with Apache Avro C. Fields are set by name, so the schema alone decides their
 * order and their encoding. One thread uses a writer.
 *
 * A failure is sticky: set every field, and then look at what avro_write_finish returns.
 */
#ifndef WORKER_FORMATS_AVRO_WRITER_H
#define WORKER_FORMATS_AVRO_WRITER_H

#include <avro.h>

#include "worker/base/buffer.h"
#include "worker/formats/avro/frame.h"

typedef struct avro_output avro_output;

/* A record, or a part of one, that is being filled. */
typedef struct {
    avro_output *output;
    avro_value_t value;
} avro_place;

avro_output *avro_output_new(const char *schema, failure *error);
void avro_output_free(avro_output *output);

/* Starts a record. Set all of its fields but the arrays and maps, which start empty. */
avro_place avro_write_start(avro_output *output);

/* Appends the record in the frame for `schema_id`, which may be NO_SCHEMA_ID. False if memory ran out, or if a field
 * does not fit the schema. */
bool avro_write_finish(avro_output *output, int64_t schema_id, buffer *out);

avro_place avro_field(avro_place record, const char *name);

/* These two add to an array and to a map. An item has to be filled before the next is added. */
avro_place avro_add_item(avro_place array);
avro_place avro_add_entry(avro_place map, ht_string key);

/* The value within a union of null and one other type. The setters below choose that branch by themselves. */
avro_place avro_not_null(avro_place place);

void avro_put_null(avro_place place);
void avro_put_boolean(avro_place place, bool truth);
void avro_put_integer(avro_place place, int64_t number); /* An int or a long. */
void avro_put_double(avro_place place, double real);

/* NULL data is null. The text is not copied: keep it until avro_write_finish. */
void avro_put_string(avro_place place, ht_string text);

#endif
