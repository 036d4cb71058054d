/* Avro's numbers by hand, for tests that need bytes which no writer would make. */
#ifndef TESTS_UNIT_RECORDS_AVRO_BYTES_H
#define TESTS_UNIT_RECORDS_AVRO_BYTES_H

#include "worker/base/buffer.h"
#include "worker/formats/avro/frame.h"

/* Also an int, a union's branch and a block's count. */
static inline void put_long(buffer *out, int64_t number) {
    uint64_t bits = 2 * (uint64_t)number ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7U) {
        buffer_put(out, (char)(bits | 0x80U));
    }
    buffer_put(out, (char)bits);
}

static inline void put_string(buffer *out, ht_string text) {
    put_long(out, (int64_t)text.length);
    buffer_append(out, text.data, text.length);
}

/* Ends an array or a map. */
static inline void put_end(buffer *out) {
    put_long(out, 0);
}

#endif
