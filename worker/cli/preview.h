/* What the input's first records would give, as the lines that `tag` prints. Nothing is committed or written. */
#ifndef WORKER_CLI_PREVIEW_H
#define WORKER_CLI_PREVIEW_H

#include "worker/formats/registry/registry.h"
#include "worker/kafka/client/client.h"
#include "worker/records/settings.h"
#include "worker/tagging/tagger.h"

typedef struct {
    size_t read, tagged, rejected;
} preview_counts;

bool preview_input(const cluster *target, const record_settings *records, schema_registry *registry,
                   const tagger *running, uint64_t wanted, preview_counts *counts, failure *error);

#endif
