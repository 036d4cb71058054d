/* Writes an Avro container file, with Apache Avro C. Its blocks are compressed with deflate. */
#ifndef WORKER_FORMATS_AVRO_FILE_WRITER_H
#define WORKER_FORMATS_AVRO_FILE_WRITER_H

#include "worker/base/failure.h"

typedef struct avro_file avro_file;

/* The descriptor stays the caller's. A write to it fails as output_write does. */
avro_file *avro_file_new(int descriptor, const char *schema, failure *error);
void avro_file_free(avro_file *file);

/* The size of the largest record. */
enum { AVRO_FILE_MAX_RECORD_BYTES = 64 << 20 };

/* Adds a record of the file's schema, in the single-object encoding. */
bool avro_file_add(avro_file *file, ht_string record, failure *error);

/* Ends the block in hand and writes it. The file is complete after each call. */
bool avro_file_flush(avro_file *file, failure *error);

#endif
