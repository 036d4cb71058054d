#include "worker/eval/text_cursor.h"

static bool starts_character(ht_string text, size_t byte) {
    return byte == text.length || ((unsigned char)text.data[byte] & 0xC0U) != 0x80;
}

static int units_at(ht_string text, size_t byte, ht_offsets unit) {
    if (unit == HT_OFFSETS_UTF8) {
        return 1;
    }
    return starts_character(text, byte) + (unit == HT_OFFSETS_UTF16 && (unsigned char)text.data[byte] >= 0xF0);
}

bool text_cursor_seek(text_cursor *cursor, ht_string text, ht_offsets unit, int64_t offset, uint32_t *byte) {
    if (offset < 0 || text.length == 0) {
        return false;
    }
    if (cursor->text != text.data) {
        *cursor = (text_cursor){.text = text.data};
    }
    while (cursor->units > offset) {
        cursor->units -= units_at(text, --cursor->byte, unit);
    }
    while (cursor->byte < text.length && (cursor->units < offset || !starts_character(text, cursor->byte))) {
        cursor->units += units_at(text, cursor->byte++, unit);
    }
    *byte = (uint32_t)cursor->byte;
    return cursor->units == offset;
}

const char *offset_unit_in_words(ht_offsets unit) {
    static const char *const NAMES[] = {"code points", "bytes", "UTF-16 units"};
    return NAMES[unit];
}
