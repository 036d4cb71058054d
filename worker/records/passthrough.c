#include "worker/records/passthrough.h"

#include <stdlib.h>
#include <string.h>

static size_t measure(const record_ticket *draft) {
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

record_ticket *ticket_new(const record_ticket *draft) {
    const size_t size = measure(draft);
    record_ticket *ticket = malloc(size);
    if (!ticket) {
        return NULL;
    }
    ht_string *fields = (ht_string *)(ticket + 1);
    copied_field *copied = (copied_field *)(fields + draft->field_count);
    char *room = (char *)(copied + draft->copied_count);
    *ticket = *draft;
    ticket->size = size;
    ticket->fields = fields;
    ticket->copied = copied;
    ticket->id = keep(&room, draft->id);
    ticket->members = keep(&room, draft->members);
    for (size_t i = 0; i < draft->field_count; i++) {
        fields[i] = keep(&room, draft->fields[i]);
    }
    for (size_t i = 0; i < draft->copied_count; i++) {
        copied[i].path = keep(&room, draft->copied[i].path);
        copied[i].value = keep(&room, draft->copied[i].value);
    }
    return ticket;
}

void ticket_free(record_ticket *ticket) {
    free(ticket);
}
