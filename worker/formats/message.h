/* A record's bytes as they arrive, from a topic or from a file, and how reading them can end. */
#ifndef WORKER_FORMATS_MESSAGE_H
#define WORKER_FORMATS_MESSAGE_H

#include "worker/formats/schema_id.h"

/* In the order of input.format's choices. The last three are formats of files only. */
typedef enum {
    INPUT_AUTO,
    INPUT_AVRO,
    INPUT_JSON,
    INPUT_TEXT,
    INPUT_XML,
    INPUT_CSV,
    INPUT_TSV,
    INPUT_HTML,
} input_format;

/* A part that is absent has NULL data. Tombstones are not read. */
typedef struct {
    ht_string value, key;
    schema_headers value_headers, key_headers;
    const char *topic; /* It names the subject of the schemas. */

    /* A file knows the form of its records. On a topic both are zero, and input.format decides. */
    input_format format;
    const avro_tree *schema; /* The value is bare Avro of this schema. */
} record_message;

typedef enum {
    RECORD_READY,   /* Submit the record. */
    RECORD_SKIPPED, /* input.where leaves it out: count it. */
    RECORD_REJECTED,
    RECORD_WAITING, /* Its schema is being fetched: read it again once the source has news. */
    RECORD_NO_MEMORY,
    RECORD_DELETED, /* It meets input.delete_where: write a tombstone in place of a result. */
} record_status;

typedef struct {
    size_t max_bytes;
    int max_depth;
} record_limits;

#endif
