#include "worker/records/passthrough.h"

#include <stdlib.h>
#include <string.h>

static size_t measure(const record_passthrough *draft) {
    size_t size = sizeof *draft + draft->id.length + draft->members.length;
    for (size_t i = 0; i < draft->field_count; i++) {
        size += sizeof *draft->fields + draft->fields[i].length;
    }
    for (size_t i = 0; i < draft->copied_count; i++) {
        size += sizeof *draft->copied + draft->copied[i].path.length + draft->copied[i].value.length;
    }
    return size;
}

static ht_string keep(char **room, ht_string text) {
    if (!text.data) {
        return text;
    }
    const ht_string copy = {memcpy(*room, text.data, text.length), text.length};
    *room += text.length;
    return copy;
}

record_passthrough *passthrough_new(const record_passthrough *draft) {
    const size_t size = measure(draft);
    record_passthrough *passthrough = malloc(size);
    if (!passthrough) {
        return NULL;
    }
    ht_string *fields = (ht_string *)(passthrough + 1);
    copied_field *copied = (copied_field *)(fields + draft->field_count);
    char *room = (char *)(copied + draft->copied_count);
    *passthrough = *draft;
    passthrough->size = size;
    passthrough->fields = fields;
    passthrough->copied = copied;
    passthrough->id = keep(&room, draft->id);
    passthrough->members = keep(&room, draft->members);
    for (size_t i = 0; i < draft->field_count; i++) {
        fields[i] = keep(&room, draft->fields[i]);
    }
    for (size_t i = 0; i < draft->copied_count; i++) {
        copied[i].path = keep(&room, draft->copied[i].path);
        copied[i].value = keep(&room, draft->copied[i].value);
    }
    return passthrough;
}

void passthrough_free(record_passthrough *passthrough) {
    free(passthrough);
}
