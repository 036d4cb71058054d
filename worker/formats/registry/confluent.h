/* Fetches a schema by its id or GUID, through Confluent's interface. These calls block. */
#ifndef WORKER_FORMATS_REGISTRY_CONFLUENT_H
#define WORKER_FORMATS_REGISTRY_CONFLUENT_H

#include "worker/formats/registry/schema_fetch.h"

/* With all that it refers to. OK also when the answer is that the record is at fault. */
registry_status confluent_fetch(schema_fetch *fetch, const schema_key *id);

/* As registry_check. */
registry_status confluent_check(const registry_call *call, failure *error);

#endif
