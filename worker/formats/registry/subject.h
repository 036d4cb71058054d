/* Finds or registers the schema of what headtail writes. */
#ifndef WORKER_FORMATS_REGISTRY_SUBJECT_H
#define WORKER_FORMATS_REGISTRY_SUBJECT_H

#include "worker/formats/registry/request.h"

/* As registry_schema_id. */
registry_status subject_schema_id(const registry_call *call, const char *topic, const char *schema, bool read_only,
                                  int64_t *id, failure *error);

#endif
