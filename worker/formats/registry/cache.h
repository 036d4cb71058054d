/* What is known of each schema id. It has no lock and no clock of its own. */
#ifndef WORKER_FORMATS_REGISTRY_CACHE_H
#define WORKER_FORMATS_REGISTRY_CACHE_H

#include "worker/formats/registry/schema_fetch.h"

/* Damaged records can name any number of ids, so those that are wanted or unknown are bounded. A schema that is
 * unknown now may be registered later, so that is forgotten after a while. */
enum { MAX_WANTED = 256, MAX_REJECTED = 1024, REJECTED_SECONDS = 5 };

typedef struct schema_cache schema_cache;

schema_cache *schema_cache_new(void);
void schema_cache_free(schema_cache *cache);

/* The answer for an id. If there is none, the id is wanted from now on, and the result is NULL. */
const fetched_schema *schema_cache_find(schema_cache *cache, const schema_key *id, double now);

/* The id that has been wanted longest. It stays wanted until schema_cache_settle. */
bool schema_cache_next(const schema_cache *cache, schema_key *id);

/* Ends the wait for that id. The cache takes the schema's tree. NULL: the fetch failed, and nothing is known. */
void schema_cache_settle(schema_cache *cache, const fetched_schema *schema, double now);

#endif
