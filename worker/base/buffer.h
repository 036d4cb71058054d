/* Bytes that grow. Running out of memory is sticky: append freely, then look at `failed` once. */
#ifndef WORKER_BASE_BUFFER_H
#define WORKER_BASE_BUFFER_H

#include <stdint.h>
#include <string.h>

#include "worker/base/failure.h"

/* Zero is an empty buffer. */
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} buffer;

void buffer_free(buffer *out);

/* Empties it, and keeps the memory. */
void buffer_clear(buffer *out);

/* Room for `length` more bytes and a NUL, or NULL. The caller adds what it wrote to `out->length`. */
char *buffer_reserve(buffer *out, size_t length);

static inline void buffer_append(buffer *out, const void *data, size_t length) {
    char *room = length < out->capacity - out->length ? out->data + out->length : buffer_reserve(out, length);
    if (room && length) {
        memcpy(room, data, length);
        out->length += length;
    }
}

static inline void buffer_put(buffer *out, char byte) {
    buffer_append(out, &byte, 1);
}

static inline void buffer_print(buffer *out, const char *text) {
    buffer_append(out, text, strlen(text));
}

void buffer_printf(buffer *out, const char *format, ...) PRINTF_LIKE(2);
void buffer_repeat(buffer *out, const char *text, size_t times);
void buffer_integer(buffer *out, int64_t value);

/* Appends text as a JSON string, quotes included. A byte that is not UTF-8 becomes U+FFFD. */
void buffer_json_string(buffer *out, const char *text, size_t length);

/* Drops the first `length` bytes. */
void buffer_consume(buffer *out, size_t length);

/* The contents with a NUL after them, until the next change; "" if memory ran out. */
const char *buffer_text(buffer *out);

/* Hands the contents, with a NUL after them, to the caller to free. NULL if memory ran out. */
char *buffer_take(buffer *out);

#endif
