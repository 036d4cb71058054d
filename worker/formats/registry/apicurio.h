/* Fetches a schema that Apicurio's own serializer has named. Its ids are not those of Confluent's interface, where the
 * same number may be another schema, so this goes through Apicurio's interface, which lies beside that one. */
#ifndef WORKER_FORMATS_REGISTRY_APICURIO_H
#define WORKER_FORMATS_REGISTRY_APICURIO_H

#include "worker/formats/registry/schema_fetch.h"

/* As confluent_fetch. */
registry_status apicurio_fetch(schema_fetch *fetch, const schema_key *id);

#endif
