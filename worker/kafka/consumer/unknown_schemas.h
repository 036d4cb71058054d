/*
 * Tells records that name a wrong schema from a user who has lost the right to read it, since some registries answer
 * both alike. A few such records are at fault themselves. A long run of them, with no readable record after it, is
 * not. There is one of these for each partition. It does no I/O, and takes outcomes in any order, repeats included.
 */
#ifndef WORKER_KAFKA_CONSUMER_UNKNOWN_SCHEMAS_H
#define WORKER_KAFKA_CONSUMER_UNKNOWN_SCHEMAS_H

#include <stdbool.h>
#include <stdint.h>

/* Zero has seen nothing. A record's number is its place among those that the partition has read, less tombstones, which
 * say nothing about schemas. */
typedef struct {
    uint64_t start; /* One past the last record that did not need such a schema. */
    uint64_t end;   /* One past the last record that did, or that waits for the registry's answer. */
} unknown_schema_run;

static inline void unknown_schemas_note(unknown_schema_run *run, uint64_t number, bool lacks_schema) {
    uint64_t *bound = lacks_schema ? &run->end : &run->start;
    if (*bound <= number) {
        *bound = number + 1;
    }
}

/* Whether the record is part of a run of more than `most`. With 0, no run is too long. */
static inline bool unknown_schemas_must_wait(const unknown_schema_run *run, uint64_t number, uint64_t most) {
    return most && number >= run->start && run->end - run->start > most;
}

#endif
