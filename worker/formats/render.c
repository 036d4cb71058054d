#include "worker/formats/render.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/text/utf8.h"

static bool is_text(const value_node *item) {
    return item->kind == VALUE_STRING ||
           (item->kind == VALUE_BYTES && ht_utf8_check(value_bytes(item)) == item->length);
}

static void render_hexadecimal(buffer *out, ht_string bytes) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.length; i++) {
        buffer_put(out, digits[(unsigned char)bytes.data[i] >> 4U]);
        buffer_put(out, digits[(unsigned char)bytes.data[i] & 15U]);
    }
}

/* With no more digits than it takes to read the same number back. */
static void render_real(buffer *out, double real, bool single) {
    if (!isfinite(real)) {
        buffer_print(out, "null");
        return;
    }
    char text[32];
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (single ? strtof(text, NULL) == (float)real : strtod(text, NULL) == real) {
            break;
        }
    }
    buffer_print(out, text);
    if (!strpbrk(text, ".e")) {
        buffer_print(out, ".0");
    }
}

static void render_decimal(buffer *out, const value_node *item) {
    const bool negative = item->length && (unsigned char)item->data[0] >= 0x80;
    __uint128_t rest = negative ? ~(__uint128_t)0 : 0;
    for (size_t i = 0; i < item->length; i++) {
        rest = rest << 8U | (unsigned char)item->data[i];
    }
    rest = negative ? -rest : rest;
    char text[UINT8_MAX + sizeof "-0."];
    size_t first = sizeof text;
    for (int digits = 0; rest || digits <= item->scale; digits++, rest /= 10) {
        if (digits && digits == item->scale) {
            text[--first] = '.';
        }
        text[--first] = (char)('0' + (int)(rest % 10));
    }
    if (negative) {
        text[--first] = '-';
    }
    buffer_append(out, text + first, sizeof text - first);
}

static void render_scalar(buffer *out, const value_node *item) {
    switch (item->kind) {
    case VALUE_NULL:
        buffer_print(out, "null");
        break;
    case VALUE_BOOLEAN:
        buffer_print(out, item->integer ? "true" : "false");
        break;
    case VALUE_INTEGER:
        buffer_integer(out, item->integer);
        break;
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        render_real(out, item->real, item->kind == VALUE_FLOAT);
        break;
    case VALUE_DECIMAL:
        render_decimal(out, item);
        break;
    case VALUE_NUMBER:
        buffer_append(out, item->data, item->length);
        break;
    default:
        render_hexadecimal(out, value_bytes(item));
    }
}

static bool is_among(ht_string name, const ht_string *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strings_equal(name, names[i])) {
            return true;
        }
    }
    return false;
}

bool render_members(buffer *out, const value_node *object, const ht_string *except, size_t except_count, size_t limit) {
    const size_t start = out->length;
    for (const value_node *item = object + 1; item < value_after(object); item = value_after(item)) {
        if (is_among(value_name(item), except, except_count)) {
            continue;
        }
        if (out->length > start) {
            buffer_put(out, ',');
        }
        if (object->kind == VALUE_OBJECT) {
            buffer_json_string(out, item->name, item->name_length);
            buffer_put(out, ':');
        }
        if (!render_json(out, item, limit)) {
            return false;
        }
    }
    return true;
}

bool render_json(buffer *out, const value_node *item, size_t limit) {
    if (item->kind == VALUE_OBJECT || item->kind == VALUE_ARRAY) {
        buffer_put(out, item->kind == VALUE_OBJECT ? '{' : '[');
        if (!render_members(out, item, NULL, 0, limit)) {
            return false;
        }
        buffer_put(out, item->kind == VALUE_OBJECT ? '}' : ']');
    } else if (is_text(item)) {
        buffer_json_string(out, item->data, item->length);
    } else if (item->kind == VALUE_BYTES) {
        buffer_put(out, '"');
        render_scalar(out, item);
        buffer_put(out, '"');
    } else {
        render_scalar(out, item);
    }
    return out->length <= limit;
}

bool render_text(buffer *out, const value_node *item, size_t limit) {
    if (item->kind == VALUE_OBJECT || item->kind == VALUE_ARRAY) {
        return render_json(out, item, limit);
    }
    if (is_text(item)) {
        buffer_append(out, item->data, item->length);
    } else {
        render_scalar(out, item);
    }
    return out->length <= limit;
}
