#include "engine/link/hash.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

struct ht_map_slot {
    uint64_t key;
    uint32_t value;
    bool used;
};

static struct ht_map_slot *find(const ht_map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t at = ht_hash_pair(key, 0) & mask;
    while (map->slots[at].used && map->slots[at].key != key) {
        at = (at + 1) & mask;
    }
    return &map->slots[at];
}

static bool grow(ht_map *map) {
    ht_map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].used) {
            *find(&grown, map->slots[i].key) = map->slots[i];
        }
    }
    free(map->slots);
    *map = grown;
    return true;
}

uint32_t ht_map_get(const ht_map *map, uint64_t key) {
    if (map->count == 0) {
        return HT_NONE;
    }
    const struct ht_map_slot *slot = find(map, key);
    return slot->used ? slot->value : HT_NONE;
}

uint32_t *ht_map_at(ht_map *map, uint64_t key) {
    if (map->count >= map->capacity / 4 * 3 && !grow(map)) {
        return NULL;
    }
    struct ht_map_slot *slot = find(map, key);
    if (!slot->used) {
        *slot = (struct ht_map_slot){key, HT_NONE, true};
        map->count++;
    }
    return &slot->value;
}

bool ht_map_add(ht_map *map, uint64_t key) {
    uint32_t *value = ht_map_at(map, key);
    if (!value) {
        return false;
    }
    *value = 0;
    return true;
}
