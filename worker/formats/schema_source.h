/* How records find the schemas that they name, without knowing of HTTP. registry/ is the real source. */
#ifndef WORKER_FORMATS_SCHEMA_SOURCE_H
#define WORKER_FORMATS_SCHEMA_SOURCE_H

#include "worker/formats/rejection.h"

/* The header in which newer Confluent clients name the schema. Never copy it to a result. */
#define SCHEMA_ID_HEADER "__value_schema_id"

typedef struct avro_tree avro_tree;

typedef enum {
    SCHEMA_KEY_ID,
    SCHEMA_KEY_GUID,
    SCHEMA_KEY_APICURIO_GLOBAL_ID,
    SCHEMA_KEY_APICURIO_CONTENT_ID,
} schema_key_kind;

/* Kafka's longest topic name, "-value" and a NUL. */
enum { SUBJECT_CAPACITY = 256 };

typedef struct {
    schema_key_kind kind;
    uint64_t number;
    uint8_t guid[16];
    /* In a registry with contexts, an id is unique only together with its subject. "" if there is none. */
    char subject[SUBJECT_CAPACITY];
} schema_key;

typedef enum {
    LOOKUP_AVRO,
    LOOKUP_JSON,     /* It is a JSON Schema: the payload describes itself. */
    LOOKUP_WAITING,  /* Ask again once the source has news. */
    LOOKUP_REJECTED, /* There is no such schema, or it is of no use: the record's fault. */
} schema_lookup;

/* `find` never blocks, and is called from any thread. A schema lives as long as its source. */
typedef struct {
    schema_lookup (*find)(void *context, const schema_key *id, const avro_tree **schema, rejection *why);
    void *context;
} schema_source;

#endif
