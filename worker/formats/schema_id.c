#include "worker/formats/schema_id.h"

#include <stdio.h>
#include <string.h>

enum { MARKER_ID = 0, MARKER_GUID = 1, CONFLUENT_ID_BYTES = 4, APICURIO_ID_BYTES = 8 };

static uint64_t big_endian(const char *bytes, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++) {
        value = value << 8U | (unsigned char)bytes[i];
    }
    return value;
}

static bool read_confluent_header(ht_string header, schema_key *id) {
    if (header.length == 1 + CONFLUENT_ID_BYTES && header.data[0] == MARKER_ID) {
        *id = (schema_key){.kind = SCHEMA_KEY_ID, .number = big_endian(header.data + 1, CONFLUENT_ID_BYTES)};
        return true;
    }
    if (header.length > sizeof id->guid && header.data[0] == MARKER_GUID) {
        *id = (schema_key){.kind = SCHEMA_KEY_GUID};
        memcpy(id->guid, header.data + 1, sizeof id->guid);
        return true;
    }
    return false;
}

static bool read_apicurio_header(ht_string header, schema_key_kind kind, schema_key *id) {
    if (header.length != APICURIO_ID_BYTES) {
        return false;
    }
    *id = (schema_key){.kind = kind, .number = big_endian(header.data, APICURIO_ID_BYTES)};
    return true;
}

const char *schema_header_name(const schema_headers *headers) {
    if (headers->confluent.data) {
        return SCHEMA_ID_HEADER;
    }
    return headers->global_id.data ? "apicurio.value.globalId" : "apicurio.value.contentId";
}

bool schema_id_from_headers(const schema_headers *headers, schema_key *id) {
    if (headers->confluent.data) {
        return read_confluent_header(headers->confluent, id);
    }
    if (headers->global_id.data) {
        return read_apicurio_header(headers->global_id, SCHEMA_KEY_APICURIO_GLOBAL_ID, id);
    }
    return read_apicurio_header(headers->content_id, SCHEMA_KEY_APICURIO_CONTENT_ID, id);
}

size_t schema_id_from_prefix(ht_string bytes, schema_key *id) {
    if (bytes.length < 1 + CONFLUENT_ID_BYTES || bytes.data[0] != MARKER_ID) {
        return 0;
    }
    *id = (schema_key){.kind = SCHEMA_KEY_ID, .number = big_endian(bytes.data + 1, CONFLUENT_ID_BYTES)};
    /* No registry gives out the id 0, so these four bytes are the high half of Apicurio's eight, unless JSON follows.
     */
    if (id->number == 0 && bytes.length >= 1 + APICURIO_ID_BYTES && bytes.data[1 + CONFLUENT_ID_BYTES] == 0) {
        id->kind = SCHEMA_KEY_APICURIO_GLOBAL_ID;
        id->number = big_endian(bytes.data + 1, APICURIO_ID_BYTES);
        return 1 + APICURIO_ID_BYTES;
    }
    return 1 + CONFLUENT_ID_BYTES;
}

void schema_id_set_subject(schema_key *id, const char *topic, const char *part) {
    /* The other kinds are unique by themselves. */
    if (topic && id->kind == SCHEMA_KEY_ID) {
        snprintf(id->subject, sizeof id->subject, "%s-%s", topic, part);
    }
}
