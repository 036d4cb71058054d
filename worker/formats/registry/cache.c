#include "worker/formats/registry/cache.h"

#include <stdlib.h>
#include <string.h>

#include "worker/formats/avro/schema.h"

enum { BUCKETS = 256 };

typedef struct known_schema {
    struct known_schema *next;
    schema_key id;
    fetched_schema schema;
    double expires; /* Of a rejection. */
} known_schema;

struct schema_cache {
    known_schema *buckets[BUCKETS];
    known_schema *rejected[MAX_REJECTED]; /* A ring: the next one takes the place of the oldest. */
    size_t rejected_total;
    schema_key wanted[MAX_WANTED];
    size_t wanted_count;
};

schema_cache *schema_cache_new(void) {
    return calloc(1, sizeof(schema_cache));
}

void schema_cache_free(schema_cache *cache) {
    for (size_t i = 0; cache && i < BUCKETS; i++) {
        while (cache->buckets[i]) {
            known_schema *entry = cache->buckets[i];
            cache->buckets[i] = entry->next;
            avro_tree_free(entry->schema.tree);
            free(entry);
        }
    }
    free(cache);
}

static bool same_id(const schema_key *a, const schema_key *b) {
    return a->kind == b->kind && a->number == b->number && memcmp(a->guid, b->guid, sizeof a->guid) == 0 &&
           strcmp(a->subject, b->subject) == 0;
}

static known_schema **bucket_of(schema_cache *cache, const schema_key *id) {
    return &cache->buckets[(id->guid[0] + id->number) % BUCKETS];
}

static void want(schema_cache *cache, const schema_key *id) {
    for (size_t i = 0; i < cache->wanted_count; i++) {
        if (same_id(&cache->wanted[i], id)) {
            return;
        }
    }
    /* If the list is full, the record asks again when the next fetch ends. */
    if (cache->wanted_count < MAX_WANTED) {
        cache->wanted[cache->wanted_count++] = *id;
    }
}

/* An id's newest entry comes first. */
static const known_schema *newest_entry(schema_cache *cache, const schema_key *id) {
    const known_schema *entry = *bucket_of(cache, id);
    while (entry && !same_id(&entry->id, id)) {
        entry = entry->next;
    }
    return entry;
}

const fetched_schema *schema_cache_find(schema_cache *cache, const schema_key *id, double now) {
    const known_schema *entry = newest_entry(cache, id);
    if (entry && (entry->schema.outcome != LOOKUP_REJECTED || now < entry->expires)) {
        return &entry->schema;
    }
    want(cache, id);
    return NULL;
}

bool schema_cache_next(const schema_cache *cache, schema_key *id) {
    *id = cache->wanted[0];
    return cache->wanted_count;
}

static void remember_rejection(schema_cache *cache, known_schema *entry) {
    known_schema **oldest = &cache->rejected[cache->rejected_total++ % MAX_REJECTED];
    if (*oldest) {
        known_schema **link = bucket_of(cache, &(*oldest)->id);
        while (*link != *oldest) {
            link = &(*link)->next;
        }
        *link = (*oldest)->next;
        free(*oldest);
    }
    *oldest = entry;
}

static void expire_rejections(schema_cache *cache) {
    for (size_t i = 0; i < MAX_REJECTED && cache->rejected[i]; i++) {
        cache->rejected[i]->expires = 0;
    }
}

void schema_cache_settle(schema_cache *cache, const fetched_schema *schema, double now) {
    const schema_key id = cache->wanted[0];
    memmove(cache->wanted, cache->wanted + 1, --cache->wanted_count * sizeof id);
    known_schema *entry = schema ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        avro_tree_free(schema ? schema->tree : NULL);
        return;
    }
    const known_schema *before = newest_entry(cache, &id);
    if (before && before->schema.outcome == LOOKUP_REJECTED && schema->outcome != LOOKUP_REJECTED) {
        expire_rejections(cache); /* This user's right to read schemas may have come back. */
    }
    known_schema **bucket = bucket_of(cache, &id);
    *entry = (known_schema){.next = *bucket, .id = id, .schema = *schema, .expires = now + REJECTED_SECONDS};
    *bucket = entry;
    if (schema->outcome == LOOKUP_REJECTED) {
        remember_rejection(cache, entry);
    }
}
