/* "Did you mean": the nearest of some names to one that was misspelt. */
#ifndef WORKER_BASE_SUGGEST_H
#define WORKER_BASE_SUGGEST_H

#include <stdbool.h>

typedef struct {
    const char *given;   /* Set this, and leave the rest zero. */
    const char *nearest; /* Of the names considered so far. */
    int distance;
} suggestion;

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
int suggestion_distance(const char *a, const char *b);

void suggestion_consider(suggestion *search, const char *name);

/* Whether the nearest is near enough to be what was meant. */
bool suggestion_is_close(const suggestion *search);

#endif
