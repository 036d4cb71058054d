/*
 * Tells records that name a wrong schema from a user who has lost the right to read it, since some registries answer
 * both alike. A few such records are at fault themselves. A long run of them, with no readable record after it, is
 * not. There is one of these for each partition. It does no I/O, and takes outcomes in any order, repeats included.
 */
#ifndef WORKER_KAFKA_CONSUMER_UNKNOWN_SCHEMAS_H
#define WORKER_KAFKA_CONSUMER_UNKNOWN_SCHEMAS_H

#include <stdbool.h>
#include <stdint.h>

/* Zero has seen nothing. Records without an outcome count as part of the run, or its first ones would be judged before
 * its length is known. */
typedef struct {
    uint64_t start; /* One past the last record that did not need such a schema. */
    uint64_t end;   /* One past the last record that was read. */
} unknown_schema_run;

/* Numbers a record as it is read. Tombstones get no number, since they say nothing about schemas. */
static inline uint64_t unknown_schemas_add(unknown_schema_run *run) {
    return run->end++;
}

static inline void unknown_schemas_note_readable(unknown_schema_run *run, uint64_t number) {
    if (run->start <= number) {
        run->start = number + 1;
    }
}

/* Whether the record is part of a run of more than `most`. With 0, no run is too long. */
static inline bool unknown_schemas_must_wait(const unknown_schema_run *run, uint64_t number, uint64_t most) {
    return most && number >= run->start && run->end - run->start > most;
}

#endif
