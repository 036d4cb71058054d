/* Records kept in memory, for commands that go through them more than once. */
#ifndef WORKER_FILES_LIST_H
#define WORKER_FILES_LIST_H

#include "worker/base/array.h"
#include "worker/files/reader.h"

/* Each record owns all that it points to, so the reader may go. Avro is kept as JSON. Zero is an empty list. */
typedef ARRAY(file_record) record_list;

/* Reads to the end, or until the list takes `max_bytes`. */
bool record_list_read(record_list *list, file_reader *reader, size_t max_bytes, failure *error);
bool record_list_add(record_list *list, file_record record, failure *error);
void record_list_free(record_list *list);

#endif
