/* The two frames that name an Avro record's schema. */
#ifndef WORKER_FORMATS_AVRO_FRAME_H
#define WORKER_FORMATS_AVRO_FRAME_H

#include <stddef.h>
#include <stdint.h>

#define SINGLE_OBJECT_MARKER "\xC3\x01"
enum { CONFLUENT_FRAME_BYTES = 5, SINGLE_OBJECT_FRAME_BYTES = 10 };

/* The schema id that means "no registry": Avro is then written in its single-object encoding. */
#define NO_SCHEMA_ID (-1)

typedef struct {
    char bytes[SINGLE_OBJECT_FRAME_BYTES];
    size_t length;
} avro_frame;

static inline avro_frame avro_frame_for(int64_t schema_id, uint64_t fingerprint) {
    if (schema_id != NO_SCHEMA_ID) {
        const uint32_t id = (uint32_t)schema_id;
        return (avro_frame){{0, (char)(id >> 24U), (char)(id >> 16U), (char)(id >> 8U), (char)id},
                            CONFLUENT_FRAME_BYTES};
    }
    avro_frame frame = {SINGLE_OBJECT_MARKER, SINGLE_OBJECT_FRAME_BYTES};
    for (unsigned i = 0; i < sizeof fingerprint; i++) {
        frame.bytes[2 + i] = (char)(fingerprint >> 8 * i);
    }
    return frame;
}

#endif
