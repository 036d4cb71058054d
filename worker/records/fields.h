/* A record's field names, for the messages that say which it has. */
#ifndef WORKER_RECORDS_FIELDS_H
#define WORKER_RECORDS_FIELDS_H

#include "worker/records/selection.h"

/* Appends "id, after.title, passages[].text": as deep as fits in about `room` bytes, and safe to show. */
void list_fields(buffer *out, const value_node *object, size_t room);

/* Zero is a search that has found nothing. */
typedef struct {
    char path[160];
    int distance;
    bool is_similar;     /* It, or its ending, differs in at most half of the letters. */
    bool is_misspelling; /* It differs by a letter or two. */
} nearest_field;

/* Keeps in `nearest` the record's path that is most like `wanted`, if that is nearer than what it holds. Paths that
 * `taken` lists for the same key are left out. */
void find_nearest_field(nearest_field *nearest, const selected_path *wanted, path_list taken, const value_node *root);

#endif
