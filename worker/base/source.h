/* A file's text as UTF-8 with LF line ends, however it was saved: gzip or not, with a BOM or not, UTF-8, UTF-16
 * or UTF-32, LF, CRLF or CR. Invalid text stays invalid, so that the record that holds it can be refused. */
#ifndef WORKER_BASE_SOURCE_H
#define WORKER_BASE_SOURCE_H

#include "worker/base/buffer.h"

typedef struct source source;

/* "-" is standard input. */
source *source_open(const char *path, failure *error);
void source_close(source *in);

/* Lets an Avro container file through, with its bytes as they are. Call it before the first read. */
void source_accept_avro(source *in);

/* These two are known once source_read has appended something. */
bool source_is_avro(const source *in);
bool source_has_bom(const source *in);

/* Appends a bounded amount of text, which may be none, with at most one read(2). */
bool source_read(source *in, buffer *out, failure *error);

/* Whether source_read would return without waiting. */
bool source_is_ready(const source *in);
bool source_has_ended(const source *in);
int source_descriptor(const source *in);

/* Of the file as it is stored. */
uint64_t source_bytes_read(const source *in);

/* Appends all of a file's text. One that is longer than `limit` is refused. */
bool source_read_all(const char *path, size_t limit, buffer *out, failure *error);

#endif
