/* The dates that input.timestamp reads: ISO 8601, 2025/01/31, RFC 822, and numbers that count from 1970. */
#ifndef WORKER_RECORDS_DATE_H
#define WORKER_RECORDS_DATE_H

#include "worker/formats/value_tree.h"

/* Gives milliseconds since 1970, which may be negative. A time without a zone is in UTC. */
bool date_parse(ht_string text, int64_t *milliseconds);

/* The same for a value of a record, which may have its unit from an Avro schema. */
bool date_of_value(const value_node *item, buffer *scratch, int64_t *milliseconds);

#endif
