/* What a result needs from its input besides the entities. It holds copies, so the message may go. */
#ifndef WORKER_RECORDS_PASSTHROUGH_H
#define WORKER_RECORDS_PASSTHROUGH_H

#include <headtail.h>

/* Where in Kafka a record was read. */
typedef struct {
    const char *topic;
    int32_t partition;
    int64_t offset;
} record_source;

typedef struct {
    ht_string path, value;
} copied_field;

typedef struct {
    ht_string id;            /* NULL data: it has none. */
    const ht_string *fields; /* Concrete paths, by ht_entity.field. */
    size_t field_count;
    const copied_field *copied;
    size_t copied_count;
    ht_string members; /* For output.merge: the record as a JSON object, less the braces. */
    int64_t timestamp; /* From input.timestamp, in milliseconds since 1970. 0: it has none. */
    size_t size;       /* The bytes that the passthrough takes. */
} record_passthrough;

/* A copy of `draft` and of all that it points to, in one allocation. NULL: out of memory. */
record_passthrough *passthrough_new(const record_passthrough *draft);
void passthrough_free(record_passthrough *passthrough);

#endif
