#include "worker/base/sanitize.h"

#include <stdio.h>
#include <utf8proc.h>

bool is_safe_to_display(int32_t code_point) {
    const bool control = code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0);
    const bool breaks_or_reorders =
        (code_point >= 0x2028 && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069);
    return !control && !breaks_or_reorders;
}

static size_t safe_form(const char *text, size_t length, char form[LONGEST_FORM]) {
    utf8proc_int32_t code;
    const utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, length, &code);
    if (size <= 0) {
        snprintf(form, LONGEST_FORM, "\\x%02x", (unsigned char)text[0]);
        return 1;
    }
    if (is_safe_to_display(code)) {
        memcpy(form, text, size);
        form[size] = '\0';
    } else if (code == '\n') {
        snprintf(form, LONGEST_FORM, "\\n");
    } else if (code == '\t') {
        snprintf(form, LONGEST_FORM, "\\t");
    } else if (code == '\r') {
        snprintf(form, LONGEST_FORM, "\\r");
    } else {
        snprintf(form, LONGEST_FORM, code < 0x80 ? "\\x%02x" : "\\u%04x", (unsigned)code);
    }
    return (size_t)size;
}

glyph sanitized_glyph(const char *text, size_t length) {
    glyph shown = {0};
    shown.bytes = safe_form(text, length, shown.form);
    utf8proc_int32_t code = 0;
    utf8proc_iterate((const utf8proc_uint8_t *)shown.form, -1, &code);
    shown.width = code == '\\' ? (int)strlen(shown.form) : utf8proc_charwidth(code);
    return shown;
}

int sanitized_width(const char *text, size_t length) {
    int width = 0;
    for (size_t at = 0; at < length;) {
        const glyph next = sanitized_glyph(text + at, length - at);
        width += next.width;
        at += next.bytes;
    }
    return width;
}

void sanitized_append(buffer *out, const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        char form[LONGEST_FORM];
        at += safe_form(text + at, length - at, form);
        buffer_print(out, form);
    }
}

excerpt sanitized_excerpt(const char *text, size_t length) {
    excerpt shown = {{0}};
    size_t at = 0, used = 0;
    while (at < length && used + LONGEST_FORM + sizeof "..." < sizeof shown.text) {
        at += safe_form(text + at, length - at, shown.text + used);
        used += strlen(shown.text + used);
    }
    if (at < length) {
        memcpy(shown.text + used, "...", sizeof "...");
    }
    return shown;
}
