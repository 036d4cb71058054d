#include "worker/files/list.h"

#include <stdlib.h>
#include <string.h>

bool record_list_add(record_list *list, file_record record, failure *error) {
    char *copy = ht_array_reserve(list, 1) ? malloc(record.length + 1) : NULL;
    if (!copy) {
        return fail_memory(error);
    }
    record.data = memcpy(copy, record.data, record.length);
    list->items[list->count++] = record;
    return true;
}

bool record_list_read(record_list *list, file_reader *reader, size_t max_bytes, failure *error) {
    for (size_t bytes = 0; bytes < max_bytes;) {
        file_record record;
        const read_outcome outcome = file_reader_next(reader, true, &record, error);
        if (outcome != READ_RECORD) {
            return outcome == READ_END;
        }
        if (!record_list_add(list, record, error)) {
            return false;
        }
        bytes += sizeof record + record.length;
    }
    return true;
}

void record_list_free(record_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free((char *)list->items[i].data);
    }
    free(list->items);
    *list = (record_list){0};
}
