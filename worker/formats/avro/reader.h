/* Avro's binary encoding to a value tree, by walking the writer's schema. No length or count is taken on trust. */
#ifndef WORKER_FORMATS_AVRO_READER_H
#define WORKER_FORMATS_AVRO_READER_H

#include "worker/formats/avro/schema.h"
#include "worker/formats/message.h"
#include "worker/formats/value_tree.h"

/* Reads the one value that fills the message from `start` on. After a fault the tree holds what came before it. */
bool avro_read_tree(value_tree *tree, const avro_tree *schema, ht_string message, size_t start, record_limits limits,
                    rejection *why);

/* Reads the value at `*offset`, which other bytes may follow, and moves the offset past it. */
bool avro_read_next(value_tree *tree, const avro_tree *schema, ht_string bytes, size_t *offset, record_limits limits,
                    rejection *why);

#endif
