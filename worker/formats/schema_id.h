/* The ways in which producers name a record's schema in a registry: in a header, or in front of the payload. */
#ifndef WORKER_FORMATS_SCHEMA_ID_H
#define WORKER_FORMATS_SCHEMA_ID_H

#include "worker/formats/schema_source.h"

/* The headers that name the schema of a message's value, or of its key. One that is absent has NULL data. */
typedef struct {
    ht_string confluent;             /* __value_schema_id */
    ht_string global_id, content_id; /* apicurio.value.globalId and apicurio.value.contentId */
} schema_headers;

static inline bool schema_headers_present(const schema_headers *headers) {
    return headers->confluent.data || headers->global_id.data || headers->content_id.data;
}

/* The name of the value's header that counts, for messages. */
const char *schema_header_name(const schema_headers *headers);

/* False if the header holds no id. */
bool schema_id_from_headers(const schema_headers *headers, schema_key *id);

/* Returns where the payload starts, or 0 if the bytes do not start with an id. */
size_t schema_id_from_prefix(ht_string bytes, schema_key *id);

/* `part` is "value" or "key". `topic` may be NULL. */
void schema_id_set_subject(schema_key *id, const char *topic, const char *part);

#endif
