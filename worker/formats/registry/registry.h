/*
 * A Confluent-compatible schema registry, as a cache that fills itself.
 *
 * A record that names an unknown schema is told to wait, and a thread of the registry's own fetches it. Only "no such
 * schema" and "a schema that cannot be used" can be the record's fault. Anything else (an outage, a wrong URL or
 * password) is logged once, with the key to fix, and tried again for as long as a record waits.
 */
#ifndef WORKER_FORMATS_REGISTRY_REGISTRY_H
#define WORKER_FORMATS_REGISTRY_REGISTRY_H

#include "worker/base/log.h"
#include "worker/formats/registry/settings.h"
#include "worker/formats/registry/status.h"
#include "worker/formats/schema_source.h"

typedef struct schema_registry schema_registry;

/* Checks the settings, which must outlive the registry, and touches no network. Call it before starting other threads.
 * Every other call but _free may come from any thread. */
schema_registry *registry_new(const registry_settings *settings, logger *log, failure *error);

/* Gives up a fetch that is under way. */
void registry_free(schema_registry *registry);

/* For record readers. Owned by the registry. NULL for a NULL registry. */
const schema_source *registry_source(schema_registry *registry);

/* Readable once a fetch has ended. Call registry_take_news, then read the waiting records again. */
int registry_descriptor(const schema_registry *registry);

/* Clears the descriptor, and returns registry_generation. */
uint64_t registry_take_news(schema_registry *registry);

/* Counts the fetches that have ended. A thread that reads records asks for it first: if it has moved by the time that
 * the record is parked, the news came early, and the record must be tried again. */
uint64_t registry_generation(schema_registry *registry);

/* registry.max_unknown */
uint64_t registry_max_unknown(const schema_registry *registry);

/* How the last fetch went, with the reason unless it was OK. */
registry_status registry_health(schema_registry *registry, failure *error);

/* These two block, for 10 seconds at most, and log nothing. */

/* The id of a schema's text under the topic's subject. Registers it unless registry.register is off or `read_only` is
 * set; with `read_only`, a schema that would be registered is OK, with an id of -1. */
registry_status registry_schema_id(schema_registry *registry, const char *topic, const char *schema, bool read_only,
                                   int64_t *id, failure *error);

/* Whether a registry answers at the URL and accepts the credentials. */
registry_status registry_check(schema_registry *registry, failure *error);

#endif
