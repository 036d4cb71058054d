#include "worker/formats/json/reader.h"

#include <math.h>
#include <utf8proc.h>

#include "worker/base/unicode.h"

typedef struct {
    const char *start, *at, *end;
    value_tree *tree;
    int depth, max_depth;
    bool bad_text; /* `why` holds the first string that is not UTF-8. Reading goes on, for the record's id. */
    const char *lone_surrogate; /* The first in the string that was read last, or NULL. */
    rejection *why;
} json_reader;

enum { END = -1, REPLACEMENT_CHARACTER = 0xFFFD };

static int peek(const json_reader *in) {
    return in->at < in->end ? (unsigned char)*in->at : END;
}

static bool take(json_reader *in, char byte) {
    if (peek(in) != byte) {
        return false;
    }
    in->at++;
    return true;
}

static void skip_space(json_reader *in) {
    while (in->at < in->end && (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t')) {
        in->at++;
    }
}

static bool expected(const json_reader *in, const char *what) {
    const size_t offset = (size_t)(in->at - in->start);
    if (in->at == in->end) {
        return reject(in->why, REJECT_CUT_SHORT, "the JSON is cut short: it ends at byte %zu, before %s", offset, what);
    }
    return reject(in->why, REJECT_INVALID_JSON, "not valid JSON: expected %s at byte %zu", what, offset);
}

static void note_bad_text(json_reader *in, const char *where) {
    if (!in->bad_text) {
        reject(in->why, REJECT_INVALID_UTF8, "invalid UTF-8 at byte %zu", (size_t)(where - in->start));
    }
    in->bad_text = true;
}

/* Whether one of eight bytes is a quote, a backslash or a control character. */
static bool has_special(uint64_t bytes) {
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t below = (bytes - ones * 0x20) | ((bytes ^ ones * '"') - ones) | ((bytes ^ ones * '\\') - ones);
    return below & ~bytes & ones * 0x80;
}

/* Moves past the characters that stand for themselves. False if they are not UTF-8. */
static bool skip_plain(json_reader *in) {
    const char *const first = in->at;
    const char *at = first;
    uint64_t seen = 0;
    for (uint64_t bytes; in->end - at >= (ptrdiff_t)sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);
        if (has_special(bytes)) {
            break;
        }
        seen |= bytes;
    }
    for (; at < in->end && (unsigned char)*at >= 0x20 && *at != '"' && *at != '\\'; at++) {
        seen |= (unsigned char)*at;
    }
    in->at = at;
    const size_t length = (size_t)(at - first);
    const size_t valid = seen & 0x8080808080808080U ? utf8_valid_length((ht_string){first, length}) : length;
    if (valid < length) {
        note_bad_text(in, first + valid);
    }
    return valid == length;
}

static bool read_code_unit(json_reader *in, uint32_t *unit) {
    *unit = 0;
    for (int i = 0; i < 4; i++, in->at++) {
        const int digit = peek(in), letter = digit | 0x20;
        if (digit >= '0' && digit <= '9') {
            *unit = *unit * 16 + (uint32_t)(digit - '0');
        } else if (letter >= 'a' && letter <= 'f') {
            *unit = *unit * 16 + (uint32_t)(letter - 'a' + 10);
        } else {
            return expected(in, "four hexadecimal digits");
        }
    }
    return true;
}

static bool read_unicode_escape(json_reader *in, buffer *out) {
    const char *const escape = in->at - 2;
    uint32_t code;
    if (!read_code_unit(in, &code)) {
        return false;
    }
    const char *const next = in->at;
    if (code >> 10U == 0xD800 >> 10U && in->end - next >= 2 && next[0] == '\\' && next[1] == 'u') {
        uint32_t low;
        in->at += 2;
        if (!read_code_unit(in, &low)) {
            return false;
        }
        if (low >> 10U == 0xDC00 >> 10U) {
            code = 0x10000 + ((code & 0x3FFU) << 10U | (low & 0x3FFU));
        } else {
            in->at = next;
        }
    }
    if (code >= 0xD800 && code <= 0xDFFF) {
        code = REPLACEMENT_CHARACTER;
        if (!in->lone_surrogate) {
            in->lone_surrogate = escape;
        }
    }
    utf8proc_uint8_t bytes[4];
    buffer_append(out, bytes, (size_t)utf8proc_encode_char((utf8proc_int32_t)code, bytes));
    return true;
}

/* After the backslash. */
static bool read_escape(json_reader *in, buffer *out) {
    static const char escaped[] = "\"\\/bfnrt", plain[] = "\"\\/\b\f\n\r\t";
    if (take(in, 'u')) {
        return read_unicode_escape(in, out);
    }
    const char *known = in->at < in->end ? memchr(escaped, *in->at, sizeof escaped - 1) : NULL;
    if (!known) {
        return expected(in, "an escape such as \\n or \\u00e9");
    }
    buffer_put(out, plain[known - escaped]);
    in->at++;
    return true;
}

/* `text` holds the string up to its first backslash, and then all of it. */
static bool unescape(json_reader *in, ht_string *text, bool *valid) {
    buffer *out = &in->tree->strings;
    /* No string grows by being unescaped, so the first of these reserves room for all, and nothing moves. */
    const char *const copy = buffer_reserve(out, (size_t)(in->end - text->data));
    if (!copy) {
        return false;
    }
    buffer_append(out, text->data, text->length);
    while (take(in, '\\')) {
        if (!read_escape(in, out)) {
            return false;
        }
        const char *const run = in->at;
        *valid &= skip_plain(in);
        buffer_append(out, run, (size_t)(in->at - run));
    }
    *text = (ht_string){copy, (size_t)(out->data + out->length - copy)};
    return true;
}

/* After the opening quote. A string that is not UTF-8 comes back with NULL data. */
static bool read_string(json_reader *in, ht_string *text) {
    text->data = in->at;
    in->lone_surrogate = NULL;
    bool valid = skip_plain(in);
    text->length = (size_t)(in->at - text->data);
    if (peek(in) == '\\' && !unescape(in, text, &valid)) {
        return false;
    }
    if (!valid) {
        *text = (ht_string){0};
    }
    if (take(in, '"')) {
        return true;
    }
    return expected(in, peek(in) == END ? "the end of a string" : "an escape in place of a control character");
}

static bool read_string_value(json_reader *in, ht_string name) {
    ht_string text;
    if (!read_string(in, &text)) {
        return false;
    }
    if (!text.data) {
        return value_tree_add(in->tree, name, (value_node){.kind = VALUE_NULL});
    }
    value_node string = {.kind = VALUE_STRING, .data = text.data, .length = (uint32_t)text.length};
    if (!in->lone_surrogate) {
        return value_tree_add(in->tree, name, string);
    }
    const size_t index = value_tree_count(in->tree);
    const value_node offset = {.kind = VALUE_INTEGER, .integer = in->lone_surrogate - in->start};
    string.kind = VALUE_BROKEN_STRING;
    if (!value_tree_add(in->tree, name, string) || !value_tree_add(in->tree, (ht_string){0}, offset)) {
        return false;
    }
    value_tree_close(in->tree, index);
    return true;
}

static bool read_digits(json_reader *in) {
    const char *const first = in->at;
    while (peek(in) >= '0' && peek(in) <= '9') {
        in->at++;
    }
    if (in->at == first) {
        return expected(in, "a digit");
    }
    return true;
}

static bool read_word(json_reader *in, ht_string name, const char *word, value_node meaning) {
    const char *const first = in->at;
    for (; *word; word++) {
        if (!take(in, *word)) {
            in->at = in->at == in->end ? in->end : first;
            return expected(in, "a value");
        }
    }
    return value_tree_add(in->tree, name, meaning);
}

static bool read_number(json_reader *in, ht_string name) {
    const char *const first = in->at;
    const bool negative = take(in, '-');
    if (peek(in) == 'I') {
        return read_word(in, name, "Infinity",
                         (value_node){.kind = VALUE_DOUBLE, .real = negative ? -INFINITY : INFINITY});
    }
    if (!take(in, '0') && !read_digits(in)) {
        return false;
    }
    if (take(in, '.') && !read_digits(in)) {
        return false;
    }
    if (take(in, 'e') || take(in, 'E')) {
        in->at += peek(in) == '+' || peek(in) == '-';
        if (!read_digits(in)) {
            return false;
        }
    }
    return value_tree_add(in->tree, name, (value_node){.kind = VALUE_NUMBER, .data = first, .length = in->at - first});
}

static bool read_value(json_reader *in, ht_string name);

static bool read_name(json_reader *in, ht_string *name) {
    skip_space(in);
    if (!take(in, '"')) {
        return expected(in, "a name in double quotes");
    }
    if (!read_string(in, name)) {
        return false;
    }
    skip_space(in);
    if (!take(in, ':')) {
        return expected(in, "':'");
    }
    return true;
}

static bool read_items(json_reader *in, bool object) {
    const char closing = object ? '}' : ']';
    skip_space(in);
    if (take(in, closing)) {
        return true;
    }
    do {
        ht_string name = {0};
        if (object && !read_name(in, &name)) {
            return false;
        }
        if (!read_value(in, name)) {
            return false;
        }
        skip_space(in);
    } while (take(in, ','));
    if (!take(in, closing)) {
        return expected(in, object ? "',' or '}'" : "',' or ']'");
    }
    return true;
}

static bool read_container(json_reader *in, ht_string name, value_kind kind) {
    if (in->depth == in->max_depth) {
        return reject(in->why, REJECT_TOO_DEEP, "the JSON is nested more than %d deep (input.max_depth) at byte %zu",
                      in->max_depth, (size_t)(in->at - in->start));
    }
    const size_t index = value_tree_count(in->tree);
    if (!value_tree_add(in->tree, name, (value_node){.kind = kind})) {
        return false;
    }
    in->at++;
    in->depth++;
    const bool read = read_items(in, kind == VALUE_OBJECT);
    in->depth--;
    value_tree_close(in->tree, index);
    return read;
}

static bool read_value(json_reader *in, ht_string name) {
    skip_space(in);
    if (take(in, '"')) {
        return read_string_value(in, name);
    }
    const int next = peek(in);
    switch (next) {
    case '{':
        return read_container(in, name, VALUE_OBJECT);
    case '[':
        return read_container(in, name, VALUE_ARRAY);
    case 'n':
        return read_word(in, name, "null", (value_node){.kind = VALUE_NULL});
    case 't':
        return read_word(in, name, "true", (value_node){.kind = VALUE_BOOLEAN, .integer = 1});
    case 'f':
        return read_word(in, name, "false", (value_node){.kind = VALUE_BOOLEAN});
    case 'N':
        return read_word(in, name, "NaN", (value_node){.kind = VALUE_NULL});
    default:
        if (next == '-' || next == 'I' || (next >= '0' && next <= '9')) {
            return read_number(in, name);
        }
        return expected(in, "a value");
    }
}

size_t json_start(ht_string message, size_t start) {
    json_reader in = {.at = message.data + start, .end = message.data + message.length};
    if (in.end - in.at >= 3 && !memcmp(in.at, UTF8_BOM, 3)) {
        in.at += 3;
    }
    skip_space(&in);
    return (size_t)(in.at - message.data);
}

bool json_read(value_tree *tree, ht_string message, size_t start, int max_depth, rejection *why) {
    json_reader in = {.start = message.data,
                      .at = message.data + json_start(message, start),
                      .end = message.data + message.length,
                      .tree = tree,
                      .max_depth = max_depth,
                      .why = why};
    value_tree_clear(tree);
    if (!read_value(&in, (ht_string){0})) {
        return false;
    }
    skip_space(&in);
    if (in.at < in.end) {
        return expected(&in, "the end of the record");
    }
    return !in.bad_text;
}
