/* FNV-1a, for short fingerprints. Some are stored in Kafka, so it must not change. */
#ifndef WORKER_BASE_HASH_H
#define WORKER_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t length) {
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

#endif
