/* Checks UTF-8, with utf8proc, and converts other encodings to it, with iconv. */
#ifndef WORKER_BASE_UNICODE_H
#define WORKER_BASE_UNICODE_H

#include <iconv.h>

#include "worker/base/buffer.h"

#define UTF8_BOM "\xEF\xBB\xBF"

/* The offset of the first byte that is not part of valid UTF-8, or text.length. */
size_t utf8_valid_length(ht_string text);

/* Zero is a recoder that is not open. */
typedef struct {
    bool open;
    iconv_t converter;
    size_t unit_bytes;
} recoder;

/* False if iconv does not know the encoding. */
bool recoder_open(recoder *recode, const char *encoding, size_t unit_bytes);
void recoder_close(recoder *recode);

/* Appends `bytes` as UTF-8, and returns how many it took: a character that is cut off waits for the next call, unless
 * this is the `last`. An invalid code unit becomes the byte 0xFF, so that the record that holds it is refused. */
size_t recoder_convert(recoder *recode, ht_string bytes, bool last, buffer *out);

#endif
