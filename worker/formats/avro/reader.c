#include "worker/formats/avro/reader.h"

/* A null or an empty record takes no bytes, so the bytes alone do not bound the work. */
enum { FREE_VALUES = 65536, VALUES_PER_BYTE = 16 };

enum { MAX_DECIMAL_BYTES = 16 };

typedef struct {
    const char *start, *at, *end;
    value_tree *tree;
    size_t max_values;
    size_t symbol_room; /* A symbol takes a byte or two, however long its name is. */
    int depth, max_depth;
    rejection *why;
} avro_reader;

static size_t offset_of(const avro_reader *in, const char *place) {
    return (size_t)(place - in->start);
}

static bool cut_short(const avro_reader *in) {
    return reject(in->why, REJECT_CUT_SHORT,
                  "the Avro is cut short, or has another schema: it ends at byte %zu, inside a value",
                  offset_of(in, in->end));
}

static bool invalid(const avro_reader *in, const char *place, const char *fault) {
    return reject(in->why, REJECT_INVALID_AVRO, "not valid Avro of its schema: %s at byte %zu", fault,
                  offset_of(in, place));
}

static bool read_long(avro_reader *in, int64_t *number) {
    const char *const first = in->at;
    uint64_t bits = 0;
    for (unsigned shift = 0; in->at < in->end; shift += 7) {
        const uint64_t byte = (unsigned char)*in->at++;
        if (shift == 63 && byte > 1) {
            return invalid(in, first, "a number of more than 64 bits");
        }
        bits |= (byte & 0x7FU) << shift;
        if (byte < 0x80) {
            *number = (int64_t)(bits >> 1U ^ (0 - (bits & 1U)));
            return true;
        }
    }
    return cut_short(in);
}

static bool read_between(avro_reader *in, int64_t low, int64_t high, const char *fault, int64_t *number) {
    const char *const first = in->at;
    if (!read_long(in, number)) {
        return false;
    }
    if (*number < low || *number > high) {
        return invalid(in, first, fault);
    }
    return true;
}

static bool read_fixed(avro_reader *in, size_t length, ht_string *bytes) {
    if (length > (size_t)(in->end - in->at)) {
        return cut_short(in);
    }
    *bytes = (ht_string){in->at, length};
    in->at += length;
    return true;
}

static bool read_bytes(avro_reader *in, ht_string *bytes) {
    int64_t length = 0;
    if (!read_between(in, 0, INT64_MAX, "a negative length", &length)) {
        return false;
    }
    return read_fixed(in, (size_t)length, bytes);
}

static bool read_real(avro_reader *in, bool single, value_node *item) {
    ht_string bytes = {0};
    if (!read_fixed(in, single ? sizeof(float) : sizeof(double), &bytes)) {
        return false;
    }
    uint64_t bits = 0;
    for (size_t i = bytes.length; i--;) {
        bits = bits << 8U | (unsigned char)bytes.data[i];
    }
    const uint32_t low = (uint32_t)bits;
    float narrow;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&item->real, &bits, sizeof bits);
    item->real = single ? narrow : item->real;
    item->kind = single ? VALUE_FLOAT : VALUE_DOUBLE;
    return true;
}

/* A string is checked for UTF-8 only where it is used. */
static bool read_string(avro_reader *in, const schema_type *type, value_node *item) {
    ht_string bytes = {0};
    const bool read = type->kind == TYPE_FIXED ? read_fixed(in, type->size, &bytes) : read_bytes(in, &bytes);
    if (!read) {
        return false;
    }
    *item = (value_node){.kind = VALUE_BYTES, .data = bytes.data, .length = (uint32_t)bytes.length};
    if (type->is_uuid) {
        item->kind = VALUE_UUID;
    } else if (type->scale >= 0 && bytes.length <= MAX_DECIMAL_BYTES) {
        item->kind = VALUE_DECIMAL;
        item->scale = (uint8_t)type->scale;
    }
    return true;
}

static bool read_symbol(avro_reader *in, const schema_type *type, value_node *item) {
    int64_t index = 0;
    if (!read_between(in, 0, (int64_t)type->part_count - 1, "a symbol that its enum lacks", &index)) {
        return false;
    }
    const ht_string symbol = type->parts[index].name;
    if (symbol.length > in->symbol_room) {
        return reject(in->why, REJECT_TOO_LARGE, "the record's enum symbols, spelt out, pass input.max_bytes");
    }
    in->symbol_room -= symbol.length;
    *item = (value_node){.kind = VALUE_STRING, .data = symbol.data, .length = (uint32_t)symbol.length};
    return true;
}

static bool read_scalar(avro_reader *in, const schema_type *type, value_node *item) {
    switch (type->kind) {
    case TYPE_NULL:
        return true;
    case TYPE_BOOLEAN:
        if (in->at == in->end) {
            return cut_short(in);
        }
        *item = (value_node){.kind = VALUE_BOOLEAN, .integer = (unsigned char)*in->at++};
        if (item->integer > 1) {
            return invalid(in, in->at - 1, "a boolean that is neither 0 nor 1");
        }
        return true;
    case TYPE_INT:
        *item = (value_node){.kind = VALUE_INTEGER, .time_unit = type->time_unit};
        return read_between(in, INT32_MIN, INT32_MAX, "an int of more than 32 bits", &item->integer);
    case TYPE_LONG:
        *item = (value_node){.kind = VALUE_INTEGER, .time_unit = type->time_unit};
        return read_long(in, &item->integer);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return read_real(in, type->kind == TYPE_FLOAT, item);
    case TYPE_ENUM:
        return read_symbol(in, type, item);
    default:
        return read_string(in, type, item);
    }
}

static bool read_value(avro_reader *in, const schema_type *type, ht_string name);

static bool read_fields(avro_reader *in, const schema_type *type) {
    for (size_t i = 0; i < type->part_count; i++) {
        if (!read_value(in, type->parts[i].type, type->parts[i].name)) {
            return false;
        }
    }
    return true;
}

static bool read_blocks(avro_reader *in, const schema_type *type) {
    for (int64_t count = 0, size = 0; read_long(in, &count);) {
        if (count == 0) {
            return true;
        }
        /* A negative count is followed by the block's size, for readers that skip. */
        if (count < 0 && !read_between(in, 0, INT64_MAX, "a block of negative size", &size)) {
            return false;
        }
        for (uint64_t left = count < 0 ? 0 - (uint64_t)count : (uint64_t)count; left; left--) {
            ht_string name = {0};
            if (type->kind == TYPE_MAP && !read_bytes(in, &name)) {
                return false;
            }
            if (!read_value(in, type->parts[0].type, name)) {
                return false;
            }
        }
    }
    return false;
}

static bool read_container(avro_reader *in, const schema_type *type, ht_string name) {
    if (in->depth == in->max_depth) {
        return reject(in->why, REJECT_TOO_DEEP, "the Avro is nested more than %d deep (input.max_depth) at byte %zu",
                      in->max_depth, offset_of(in, in->at));
    }
    const size_t index = value_tree_count(in->tree);
    if (!value_tree_add(in->tree, name, (value_node){.kind = type->kind == TYPE_ARRAY ? VALUE_ARRAY : VALUE_OBJECT})) {
        return false;
    }
    in->depth++;
    const bool read = type->kind == TYPE_RECORD ? read_fields(in, type) : read_blocks(in, type);
    in->depth--;
    value_tree_close(in->tree, index);
    return read;
}

static bool read_value(avro_reader *in, const schema_type *type, ht_string name) {
    if (value_tree_count(in->tree) == in->max_values) {
        return reject(in->why, REJECT_TOO_LARGE,
                      "%zu bytes of Avro unfold to more than %zu values: a record may hold %d for each of its bytes, "
                      "and about as many in all as input.max_bytes",
                      offset_of(in, in->end), in->max_values, VALUES_PER_BYTE);
    }
    if (type->kind == TYPE_UNION) {
        int64_t branch = 0;
        if (!read_between(in, 0, (int64_t)type->part_count - 1, "a branch that its union lacks", &branch)) {
            return false;
        }
        type = type->parts[branch].type;
    }
    if (type->kind == TYPE_RECORD || type->kind == TYPE_ARRAY || type->kind == TYPE_MAP) {
        return read_container(in, type, name);
    }
    value_node item = {.kind = VALUE_NULL};
    if (!read_scalar(in, type, &item)) {
        return false;
    }
    return value_tree_add(in->tree, name, item);
}

bool avro_read_next(value_tree *tree, const avro_tree *schema, ht_string bytes, size_t *offset, record_limits limits,
                    rejection *why) {
    const size_t earned = VALUES_PER_BYTE * bytes.length;
    avro_reader in = {.start = bytes.data,
                      .at = bytes.data + *offset,
                      .end = bytes.data + bytes.length,
                      .tree = tree,
                      .max_values = FREE_VALUES + (earned < limits.max_bytes ? earned : limits.max_bytes),
                      .symbol_room = limits.max_bytes,
                      .max_depth = limits.max_depth,
                      .why = why};
    value_tree_clear(tree);
    const bool read = read_value(&in, avro_tree_root(schema), (ht_string){0});
    *offset = offset_of(&in, in.at);
    return read;
}

bool avro_read_tree(value_tree *tree, const avro_tree *schema, ht_string message, size_t start, record_limits limits,
                    rejection *why) {
    size_t end = start;
    if (!avro_read_next(tree, schema, message, &end, limits, why)) {
        return false;
    }
    if (end < message.length) {
        return reject(why, REJECT_INVALID_AVRO, "not valid Avro of its schema: bytes are left over at byte %zu", end);
    }
    return true;
}
