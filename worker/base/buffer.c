#include "worker/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

void buffer_free(buffer *out) {
    free(out->data);
    *out = (buffer){0};
}

void buffer_clear(buffer *out) {
    out->length = 0;
    out->failed = false;
}

char *buffer_reserve(buffer *out, size_t length) {
    if (length < out->capacity - out->length) {
        return out->data + out->length;
    }
    if (out->failed || length > SIZE_MAX / 4 - out->length) {
        out->failed = true;
        return NULL;
    }
    size_t capacity = out->capacity ? out->capacity * 2 : 256;
    if (capacity <= out->length + length) {
        capacity = out->length + length + 1;
    }
    char *data = realloc(out->data, capacity);
    if (!data) {
        out->failed = true;
        return NULL;
    }
    out->data = data;
    out->capacity = capacity;
    return data + out->length;
}

void buffer_printf(buffer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = length > 0 ? buffer_reserve(out, (size_t)length) : NULL;
    if (room) {
        va_start(arguments, format);
        vsnprintf(room, (size_t)length + 1, format, arguments);
        va_end(arguments);
        out->length += (size_t)length;
    }
}

void buffer_repeat(buffer *out, const char *text, size_t times) {
    for (size_t i = 0; i < times; i++) {
        buffer_print(out, text);
    }
}

void buffer_integer(buffer *out, int64_t value) {
    char digits[20];
    size_t first = sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--first] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0) {
        digits[--first] = '-';
    }
    buffer_append(out, digits + first, sizeof digits - first);
}

static void escape_json_byte(buffer *out, unsigned char byte) {
    static const char plain[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
    const char *known = memchr(plain, byte, sizeof plain - 1);
    if (known) {
        buffer_put(out, '\\');
        buffer_put(out, escaped[known - plain]);
    } else {
        buffer_printf(out, "\\u%04x", byte < 0x80 ? byte : 0xFFFD);
    }
}

void buffer_json_string(buffer *out, const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t copied = 0;
    buffer_put(out, '"');
    for (size_t at = 0; at < length;) {
        utf8proc_int32_t code = bytes[at];
        const utf8proc_ssize_t size = code < 0x80 ? 1 : utf8proc_iterate(bytes + at, length - at, &code);
        if (size > 0 && code >= 0x20 && code != '"' && code != '\\') {
            at += (size_t)size;
            continue;
        }
        buffer_append(out, text + copied, at - copied);
        escape_json_byte(out, bytes[at]);
        copied = ++at;
    }
    if (copied < length) {
        buffer_append(out, text + copied, length - copied);
    }
    buffer_put(out, '"');
}

void buffer_consume(buffer *out, size_t length) {
    if (length) {
        memmove(out->data, out->data + length, out->length - length);
        out->length -= length;
    }
}

const char *buffer_text(buffer *out) {
    char *end = buffer_reserve(out, 0);
    if (!end || out->failed) {
        return "";
    }
    *end = '\0';
    return out->data;
}

char *buffer_take(buffer *out) {
    buffer_text(out);
    if (out->failed) {
        buffer_free(out);
        return NULL;
    }
    char *text = out->data;
    *out = (buffer){0};
    return text;
}
