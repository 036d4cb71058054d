/* Data, on standard output. */
#ifndef WORKER_BASE_OUTPUT_H
#define WORKER_BASE_OUTPUT_H

#include "worker/base/buffer.h"

/* Writes all that the buffer holds, and empties it. If the reader has gone, as `head` does, it fails as
 * output_closed does. */
bool output_write(int descriptor, buffer *text, failure *error);
bool output_write_bytes(int descriptor, ht_string bytes, failure *error);

/* Writes the buffer to standard output and frees it. */
bool output_finish(buffer *text, failure *error);

/* A failure that ends the command with no message and a status of 0. Returns false. */
bool output_closed(failure *error);

#endif
