#include "worker/files/list.h"

#include <stdlib.h>
#include <string.h>

#include "worker/formats/avro/reader.h"
#include "worker/formats/render.h"

/* One allocation holds the data, the file's name and the fault. */
static bool add_copy(record_list *list, file_record record, failure *error) {
    const size_t name_size = record.file ? strlen(record.file) + 1 : 0;
    const size_t fault_offset =
        (record.length + name_size) / _Alignof(rejection) * _Alignof(rejection) + _Alignof(rejection);
    if (!array_reserve(list, 1)) {
        return fail_memory(error);
    }
    char *copy = malloc(fault_offset + (record.fault ? sizeof *record.fault : 0));
    if (!copy) {
        return fail_memory(error);
    }
    record.data = memcpy(copy, record.data, record.length);
    if (record.file) {
        record.file = memcpy(copy + record.length, record.file, name_size);
    }
    if (record.fault) {
        record.fault = memcpy(copy + fault_offset, record.fault, sizeof *record.fault);
    }
    list->items[list->count++] = record;
    return true;
}

bool record_list_add(record_list *list, file_record record, failure *error) {
    if (!record.schema) {
        return add_copy(list, record, error);
    }
    /* The file's parser has read the record within the user's limits already. */
    const record_limits limits = {INT32_MAX, INT32_MAX};
    value_tree tree = {0};
    buffer json = {0};
    rejection unused;
    file_record converted = {.json = true, .too_large = true, .file = record.file, .line = record.line};
    if (avro_read_tree(&tree, record.schema, (ht_string){record.data, record.length}, 0, limits, &unused)) {
        converted.too_large = !render_json(&json, value_tree_root(&tree), render_limit(record.length));
    }
    converted.data = string_in(&json).data;
    converted.length = json.length;
    bool added = false;
    if (json.failed) {
        fail_memory(error);
    } else {
        added = add_copy(list, converted, error);
    }
    value_tree_free(&tree);
    buffer_free(&json);
    return added;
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
