/* Avro's binary encoding to a document, by walking the writer's schema. No length or count is taken on trust. */
#ifndef WORKER_FORMATS_AVRO_READER_H
#define WORKER_FORMATS_AVRO_READER_H

#include "worker/formats/avro/schema.h"
#include "worker/formats/rejection.h"
#include "worker/formats/value_tree.h"

typedef struct {
    size_t max_bytes;
    int max_depth;
} record_limits;

/* Reads the one value that fills the message from `start` on. After a fault the document holds what came before it. */
bool avro_read_tree(value_tree *record, const avro_tree *schema, ht_string message, size_t start, record_limits limits,
                    rejection *why);

#endif
