#include "worker/formats/framing/foreign.h"

#include <string.h>

#include "worker/formats/avro/frame.h"

enum { GLUE_FRAME_BYTES = 18 };
enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };

static bool starts_with(ht_string message, const char *prefix, size_t length) {
    return message.length >= length && !memcmp(message.data, prefix, length);
}

static bool read_varint(ht_string message, size_t *at, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < 64 && *at < message.length; shift += 7) {
        const uint64_t byte = (unsigned char)message.data[(*at)++];
        *number |= (byte & 0x7FU) << shift;
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

/* Protobuf has no marker. This asks for fields that fill the message exactly, with a string among them, and a first
 * one whose tag is a control character, which sets them apart from text. */
static bool is_protobuf(ht_string message, size_t at) {
    if (at >= message.length || (unsigned char)message.data[at] >= ' ') {
        return false;
    }
    bool has_string = false;
    while (at < message.length) {
        uint64_t tag, number = 0;
        if (!read_varint(message, &at, &tag) || tag >> 3U == 0) {
            return false;
        }
        const unsigned wire = tag & 7U;
        uint64_t size = 0;
        if (wire == WIRE_64_BITS || wire == WIRE_32_BITS) {
            size = wire == WIRE_64_BITS ? 8 : 4;
        } else if (wire != WIRE_VARINT && wire != WIRE_BYTES) {
            return false;
        }
        if (!size && !read_varint(message, &at, &number)) {
            return false;
        }
        if (wire == WIRE_BYTES) {
            size = number;
        }
        if (size > message.length - at) {
            return false;
        }
        at += size;
        has_string |= wire == WIRE_BYTES;
    }
    return has_string;
}

static const char *foreign_name(ht_string message) {
    if (message.length >= GLUE_FRAME_BYTES && (starts_with(message, "\3\0", 2) || starts_with(message, "\3\5", 2))) {
        return "has the framing of the AWS Glue Schema Registry";
    }
    if (starts_with(message, "Obj\1", 4)) {
        return "is an Avro container file";
    }
    if (starts_with(message, "\x1F\x8B", 2)) {
        return "is compressed with gzip";
    }
    if (starts_with(message, "\xFF\xFE", 2) || starts_with(message, "\xFE\xFF", 2)) {
        return "is in UTF-16";
    }
    /* After Confluent's frame, a zero names the schema's first message. */
    const bool framed = message.length > CONFLUENT_FRAME_BYTES && !message.data[0] && !message.data[5];
    return is_protobuf(message, framed ? CONFLUENT_FRAME_BYTES + 1 : 0) ? "looks like Protobuf" : NULL;
}

bool reject_foreign(ht_string message, rejection *why) {
    const char *name = foreign_name(message);
    if (!name) {
        return false;
    }
    reject(why, REJECT_UNSUPPORTED_FORMAT,
           "the record %s, which headtail does not read from a topic: it takes Avro records, JSON, XML and UTF-8 text",
           name);
    return true;
}
