/* Checking UTF-8, and counting it in the units that users index strings by. */
#ifndef HT_ENGINE_TEXT_UTF8_H
#define HT_ENGINE_TEXT_UTF8_H

#include <headtail.h>

/* Bytes of a text. The end is exclusive. */
typedef struct {
    uint32_t start, end;
} ht_range;

/* The offset of the first byte that is not part of valid UTF-8, or text.length. The rest of this folder takes valid
 * text only. */
size_t ht_utf8_check(ht_string text);

size_t ht_utf8_count(ht_string text, ht_offsets unit);

/* The first byte from `offset` on that is not ASCII, or the end. */
size_t ht_skip_ascii(ht_string text, size_t offset);

/* The range without the white space at either end. */
ht_range ht_utf8_trim(ht_string text, ht_range range);

/* Copies text with each run of white space as one space. `out` has room for text.length bytes. Returns the length. */
size_t ht_utf8_squeeze(ht_string text, char *out);

enum { HT_UTF8_MAX_BYTES = 4 };

/* The character at *offset, which moves past it. */
static inline uint32_t ht_utf8_next(const char *text, size_t *offset) {
    const unsigned char *bytes = (const unsigned char *)text + *offset;
    uint32_t code = bytes[0];
    if (code < 0x80) {
        *offset += 1;
        return code;
    }
    unsigned length = code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
    code &= 0x7fU >> length;
    for (unsigned i = 1; i < length; i++) {
        code = code << 6U | (bytes[i] & 0x3fU);
    }
    *offset += length;
    return code;
}

/* The character that ends at *offset, which moves to its start. */
static inline uint32_t ht_utf8_previous(const char *text, size_t *offset) {
    do {
        *offset -= 1;
    } while (((unsigned char)text[*offset] & 0xc0U) == 0x80);
    size_t start = *offset;
    return ht_utf8_next(text, &start);
}

/* Writes one character to `out`, which has room for HT_UTF8_MAX_BYTES. Returns its length. */
size_t ht_utf8_put(uint32_t code, char *out);

/* Unicode's White_Space. */
static inline bool ht_is_space(uint32_t code) {
    if (code < 0x80) {
        return code == ' ' || (code >= '\t' && code <= '\r');
    }
    return code == 0x85 || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 ||
           code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

#endif
