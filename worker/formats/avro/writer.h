/* Avro's binary encoding, and the two frames that name a schema. */
#ifndef WORKER_FORMATS_AVRO_WRITER_H
#define WORKER_FORMATS_AVRO_WRITER_H

#include "worker/base/buffer.h"

#define SINGLE_OBJECT_MARKER "\xC3\x01"
enum { CONFLUENT_FRAME_BYTES = 5, SINGLE_OBJECT_FRAME_BYTES = 10 };

typedef struct {
    char bytes[SINGLE_OBJECT_FRAME_BYTES];
    size_t length;
} avro_frame;

/* Confluent's frame for an id, or the single-object one if the id is negative. */
static inline avro_frame avro_frame_for(int64_t registry_id, uint64_t fingerprint) {
    if (registry_id >= 0) {
        const uint32_t id = (uint32_t)registry_id;
        return (avro_frame){{0, (char)(id >> 24U), (char)(id >> 16U), (char)(id >> 8U), (char)id},
                            CONFLUENT_FRAME_BYTES};
    }
    avro_frame frame = {SINGLE_OBJECT_MARKER, SINGLE_OBJECT_FRAME_BYTES};
    for (unsigned i = 0; i < sizeof fingerprint; i++) {
        frame.bytes[2 + i] = (char)(fingerprint >> 8 * i);
    }
    return frame;
}

/* Also an int, a union's branch and a block's count. */
static inline void put_long(buffer *out, int64_t number) {
    uint64_t bits = 2 * (uint64_t)number ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7U) {
        buffer_put(out, (char)(bits | 0x80U));
    }
    buffer_put(out, (char)bits);
}

static inline void put_double(buffer *out, double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    char bytes[sizeof bits];
    for (unsigned i = 0; i < sizeof bits; i++) {
        bytes[i] = (char)(bits >> 8 * i);
    }
    buffer_append(out, bytes, sizeof bytes);
}

static inline void put_string(buffer *out, ht_string text) {
    put_long(out, (int64_t)text.length);
    buffer_append(out, text.data, text.length);
}

/* ["null", "string"]. NULL data is null. */
static inline void put_optional_string(buffer *out, ht_string text) {
    put_long(out, text.data != NULL);
    if (text.data) {
        put_string(out, text);
    }
}

/* An array or a map is written as one block: put_count, the items, put_end. */
static inline void put_count(buffer *out, size_t count) {
    if (count) {
        put_long(out, (int64_t)count);
    }
}

static inline void put_end(buffer *out) {
    put_long(out, 0);
}

#endif
