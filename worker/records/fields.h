/* A record's field names, for the message that says which it has. */
#ifndef WORKER_RECORDS_FIELDS_H
#define WORKER_RECORDS_FIELDS_H

#include "worker/formats/value_tree.h"

/* Appends "id, after.title, passages[].text": as deep as fits in about `room` bytes, and safe to show. */
void list_fields(buffer *out, const value_node *object, size_t room);

#endif
