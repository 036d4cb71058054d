/* What the input's first records would give, as the lines that `tag` prints. Nothing is committed or written. */
#ifndef WORKER_STREAM_COMMANDS_PREVIEW_H
#define WORKER_STREAM_COMMANDS_PREVIEW_H

#include "worker/records/settings.h"
#include "worker/registry/registry.h"
#include "worker/stream/client.h"

typedef struct {
    size_t read, tagged, rejected;
} preview_counts;

bool preview_input(const cluster *target, const record_settings *records, schema_registry *registry, ht_engine *engine,
                   uint64_t wanted, preview_counts *counts, failure *error);

#endif
