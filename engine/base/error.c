#include "engine/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

static void mask_unprintable(char *text) {
    while (*text) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
        if (size > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC) {
            text += size;
        } else {
            *text++ = '?';
        }
    }
}

void ht_set_error(ht_error *error, ht_status status, const char *format, ...) {
    if (!error) {
        return;
    }
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    mask_unprintable(error->message);
}
