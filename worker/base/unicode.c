#include "worker/base/unicode.h"

#include <errno.h>
#include <utf8proc.h>

enum { MOST_BYTES_A_CHARACTER = 4 };

size_t utf8_valid_length(ht_string text) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data;
    size_t at = 0;
    while (at < text.length) {
        if (bytes[at] < 0x80) {
            at++;
            continue;
        }
        utf8proc_int32_t code;
        const utf8proc_ssize_t size = utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(text.length - at), &code);
        if (size < 0) {
            break;
        }
        at += (size_t)size;
    }
    return at;
}

bool recoder_open(recoder *recode, const char *encoding, size_t unit_bytes) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    *recode = (recoder){.open = (intptr_t)converter != -1, .converter = converter, .unit_bytes = unit_bytes};
    return recode->open;
}

void recoder_close(recoder *recode) {
    if (recode->open) {
        iconv_close(recode->converter);
    }
    recode->open = false;
}

size_t recoder_convert(recoder *recode, ht_string bytes, bool last, buffer *out) {
    char *in = (char *)bytes.data;
    size_t left = bytes.length;
    while (left) {
        size_t room = MOST_BYTES_A_CHARACTER * (left + 1);
        char *next = buffer_reserve(out, room);
        if (!next) {
            break;
        }
        const bool stopped = iconv(recode->converter, &in, &left, &next, &room) == (size_t)-1;
        out->length = (size_t)(next - out->data);
        if (!stopped || errno == E2BIG) {
            continue;
        }
        if (errno == EINVAL && !last) {
            break;
        }
        const size_t skipped = left < recode->unit_bytes ? left : recode->unit_bytes;
        buffer_put(out, '\xff');
        in += skipped;
        left -= skipped;
    }
    return bytes.length - left;
}
