#include "worker/formats/render.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "worker/base/array.h"
#include "worker/base/unicode.h"

static bool is_text(const value_node *item) {
    if (item->kind == VALUE_BYTES) {
        return utf8_valid_length(value_bytes(item)) == item->length;
    }
    return value_is_string(item);
}

static ht_string element_text(const value_node *element) {
    return string_trimmed(value_bytes(element + 1));
}

static void render_hexadecimal(buffer *out, ht_string bytes) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.length; i++) {
        buffer_put(out, digits[(unsigned char)bytes.data[i] >> 4U]);
        buffer_put(out, digits[(unsigned char)bytes.data[i] & 15U]);
    }
}

static void render_uuid(buffer *out, const char *bytes) {
    static const size_t groups[] = {4, 2, 2, 2, 6};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        buffer_print(out, i ? "-" : "");
        render_hexadecimal(out, (ht_string){bytes, groups[i]});
        bytes += groups[i];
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
    case VALUE_UUID:
        render_uuid(out, item->data);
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

/* A comma, unless this is the first item since `start`, and then the name, if there is one. */
static void start_item(buffer *out, size_t start, ht_string name) {
    if (out->length > start) {
        buffer_put(out, ',');
    }
    if (name.data) {
        buffer_json_string(out, name.data, name.length);
        buffer_put(out, ':');
    }
}

static int by_name_then_position(const void *left, const void *right) {
    const value_node *a = *(const value_node *const *)left, *b = *(const value_node *const *)right;
    const int order = memcmp(a->name, b->name, a->name_length < b->name_length ? a->name_length : b->name_length);
    if (order) {
        return order;
    }
    if (a->name_length != b->name_length) {
        return a->name_length < b->name_length ? -1 : 1;
    }
    return a < b ? -1 : 1;
}

/* The members are sorted, so those of one name stand together and become an array. */
static bool render_grouped(buffer *out, const value_node *const *members, size_t count, size_t limit) {
    const size_t start = out->length;
    bool continues = false;
    for (size_t i = 0; i < count; i++) {
        const ht_string name = value_name(members[i]);
        const bool more = i + 1 < count && strings_equal(name, value_name(members[i + 1]));
        start_item(out, start, continues ? (ht_string){0} : name);
        buffer_print(out, more && !continues ? "[" : "");
        if (!render_json(out, members[i], limit)) {
            return false;
        }
        buffer_print(out, continues && !more ? "]" : "");
        continues = more;
    }
    return true;
}

static bool render_element_members(buffer *out, const value_node *element, const ht_string *except, size_t except_count,
                                   size_t limit) {
    ARRAY(const value_node *) members = {0};
    for (const value_node *item = value_first(element); item < value_after(element); item = value_after(item)) {
        const bool within_text = element->has_text && item->kind == VALUE_ELEMENT;
        if (within_text || is_among(value_name(item), except, except_count)) {
            continue;
        }
        if (!array_push(&members, item)) {
            out->failed = true;
        }
    }
    if (members.count) {
        qsort(members.items, members.count, sizeof *members.items, by_name_then_position);
    }
    const size_t start = out->length;
    const bool fits = render_grouped(out, members.items, members.count, limit);
    free(members.items);

    const ht_string text = element_text(element);
    if (element->has_text && text.length) {
        start_item(out, start, string_of("#text"));
        buffer_json_string(out, text.data, text.length);
    }
    return fits;
}

bool render_members(buffer *out, const value_node *object, const ht_string *except, size_t except_count, size_t limit) {
    if (object->kind == VALUE_ELEMENT) {
        return render_element_members(out, object, except, except_count, limit);
    }
    const size_t start = out->length;
    for (const value_node *item = value_first(object); item < value_after(object); item = value_after(item)) {
        if (is_among(value_name(item), except, except_count)) {
            continue;
        }
        start_item(out, start, object->kind == VALUE_OBJECT ? value_name(item) : (ht_string){0});
        if (!render_json(out, item, limit)) {
            return false;
        }
    }
    return true;
}

static bool has_attributes(const value_node *element) {
    return value_first(element) < value_after(element) && value_first(element)->kind != VALUE_ELEMENT;
}

bool render_json(buffer *out, const value_node *item, size_t limit) {
    if (item->kind == VALUE_ELEMENT && item->has_text && !has_attributes(item)) {
        const ht_string text = element_text(item);
        buffer_json_string(out, text.data, text.length);
    } else if (value_has_members(item) || item->kind == VALUE_ARRAY) {
        buffer_put(out, item->kind == VALUE_ARRAY ? '[' : '{');
        if (!render_members(out, item, NULL, 0, limit)) {
            return false;
        }
        buffer_put(out, item->kind == VALUE_ARRAY ? ']' : '}');
    } else if (is_text(item)) {
        buffer_json_string(out, item->data, item->length);
    } else if (item->kind == VALUE_BYTES || item->kind == VALUE_UUID) {
        buffer_put(out, '"');
        render_scalar(out, item);
        buffer_put(out, '"');
    } else {
        render_scalar(out, item);
    }
    return out->length <= limit;
}

bool render_text(buffer *out, const value_node *item, size_t limit) {
    if (item->kind == VALUE_ELEMENT && item->has_text) {
        const ht_string text = element_text(item);
        buffer_append(out, text.data, text.length);
    } else if (value_has_members(item) || item->kind == VALUE_ARRAY) {
        return render_json(out, item, limit);
    } else if (is_text(item)) {
        buffer_append(out, item->data, item->length);
    } else {
        render_scalar(out, item);
    }
    return out->length <= limit;
}
