/* Hashes of names, and a map from them to numbers. Index files hold these hashes, so they must never change. */
#ifndef HT_ENGINE_LINK_HASH_H
#define HT_ENGINE_LINK_HASH_H

#include "engine/base/strings.h"

#define HT_HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a, which can be continued: the hash of "ab" is that of "b" after that of "a". */
static inline uint64_t ht_hash_bytes(uint64_t hash, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static inline uint64_t ht_hash_string(ht_string text) {
    return ht_hash_bytes(HT_HASH_START, text.data, text.length);
}

/* A hash of the two, in which every bit depends on every bit of both. */
static inline uint64_t ht_hash_pair(uint64_t first, uint64_t second) {
    uint64_t hash = first + (second + 1) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ (hash >> 30U)) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ (hash >> 27U)) * UINT64_C(0x94d049bb133111eb);
    return hash ^ (hash >> 31U);
}

/* No value in a map, and no entry, form or abbreviation where one is numbered. */
#define HT_NONE UINT32_MAX

/* Zero is an empty map; free(slots) ends it. */
typedef struct {
    struct ht_map_slot *slots;
    size_t count, capacity;
} ht_map;

uint32_t ht_map_get(const ht_map *map, uint64_t key);

/* Where the key's value is, until the next call. It is HT_NONE if the key is new. NULL: out of memory. */
uint32_t *ht_map_at(ht_map *map, uint64_t key);

/* For a map that is used as a set. False: out of memory. */
bool ht_map_add(ht_map *map, uint64_t key);

static inline bool ht_map_has(const ht_map *map, uint64_t key) {
    return ht_map_get(map, key) != HT_NONE;
}

#endif
