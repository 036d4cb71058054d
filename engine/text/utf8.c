#include "engine/text/utf8.h"

#include <string.h>
#include <utf8proc.h>

static bool eight_ascii_bytes(const char *bytes) {
    uint64_t block = 0;
    memcpy(&block, bytes, sizeof block);
    return !(block & 0x8080808080808080U);
}

size_t ht_skip_ascii(ht_string text, size_t offset) {
    while (text.length - offset >= sizeof(uint64_t) && eight_ascii_bytes(text.data + offset)) {
        offset += sizeof(uint64_t);
    }
    while (offset < text.length && (unsigned char)text.data[offset] < 0x80) {
        offset++;
    }
    return offset;
}

size_t ht_utf8_check(ht_string text) {
    size_t offset = ht_skip_ascii(text, 0);
    while (offset < text.length) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text.data + offset,
                                                   (utf8proc_ssize_t)(text.length - offset), &code);
        if (length <= 0) {
            break;
        }
        offset = ht_skip_ascii(text, offset + (size_t)length);
    }
    return offset;
}

size_t ht_utf8_count(ht_string text, ht_offsets unit) {
    if (unit == HT_OFFSETS_UTF8) {
        return text.length;
    }
    size_t ascii = ht_skip_ascii(text, 0);
    size_t characters = ascii;
    size_t surrogate_pairs = 0;
    for (size_t i = ascii; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        characters += (byte & 0xc0U) != 0x80;
        surrogate_pairs += byte >= 0xf0;
    }
    return unit == HT_OFFSETS_UTF16 ? characters + surrogate_pairs : characters;
}

ht_range ht_utf8_trim(ht_string text, ht_range range) {
    for (size_t next = range.start; range.start < range.end && ht_is_space(ht_utf8_next(text.data, &next));) {
        range.start = (uint32_t)next;
    }
    for (size_t last = range.end; range.start < range.end && ht_is_space(ht_utf8_previous(text.data, &last));) {
        range.end = (uint32_t)last;
    }
    return range;
}

size_t ht_utf8_squeeze(ht_string text, char *out) {
    size_t length = 0;
    bool after_space = false;
    for (size_t offset = 0; offset < text.length;) {
        size_t start = offset;
        bool space = ht_is_space(ht_utf8_next(text.data, &offset));
        if (!space) {
            while (start < offset) {
                out[length++] = text.data[start++];
            }
        } else if (!after_space) {
            out[length++] = ' ';
        }
        after_space = space;
    }
    return length;
}

size_t ht_utf8_put(uint32_t code, char *out) {
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)out);
}
