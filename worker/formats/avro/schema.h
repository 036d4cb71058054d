/*
 * An Avro schema as a tree that a reader can walk.
 *
 * Apache Avro C writes our records, but does not read users': it refuses schemas that Java accepts, cannot take types
 * from a referenced schema, has no fingerprints, and trusts the lengths that it is sent.
 */
#ifndef WORKER_FORMATS_AVRO_SCHEMA_H
#define WORKER_FORMATS_AVRO_SCHEMA_H

#include "worker/formats/value_tree.h"

typedef enum {
    TYPE_NULL,
    TYPE_BOOLEAN,
    TYPE_INT,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_BYTES,
    TYPE_STRING,
    TYPE_RECORD,
    TYPE_ENUM,
    TYPE_FIXED,
    TYPE_ARRAY,
    TYPE_MAP,
    TYPE_UNION,
} type_kind;

typedef struct schema_type schema_type;

/* A record's field, an enum's symbol (no type), a union's branch or the items of an array or a map (no name). */
typedef struct {
    ht_string name;
    const schema_type *type;
} schema_part;

struct schema_type {
    type_kind kind;
    const char *name;    /* The full name of a record, an enum or a fixed. */
    size_t size;         /* Of a fixed. */
    int scale;           /* Of a decimal. Otherwise -1. */
    bool is_uuid;        /* Of a fixed. */
    time_unit time_unit; /* Of an int or a long. */
    size_t part_count;
    schema_part parts[];
};

/* Once built, any number of threads may read it. */
typedef struct avro_tree avro_tree;

avro_tree *avro_tree_new(void);
void avro_tree_free(avro_tree *tree);

/* Adds a schema, which may use the names that earlier ones define, and makes it the root. A schema that is wrong fails
 * with STATUS_USAGE, and a lack of memory with STATUS_FAILED. */
bool avro_tree_add(avro_tree *tree, ht_string text, failure *error);

/* The two together, for a schema that stands alone. */
avro_tree *avro_tree_parse(ht_string text, failure *error);

const schema_type *avro_tree_root(const avro_tree *tree);

/* CRC-64-AVRO of the Parsing Canonical Form, for a schema that stands alone. */
uint64_t avro_tree_fingerprint(const avro_tree *tree);

#endif
