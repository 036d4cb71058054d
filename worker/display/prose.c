#include "worker/display/prose.h"

#include <stdarg.h>
#include <stdio.h>

#include "worker/base/sanitize.h"

enum { WIDTH = 80 };

void prose_wrap(buffer *out, int indent, const char *text) {
    int column = indent;
    while (*text) {
        const size_t length = strcspn(text, " \n");
        const int width = sanitized_width(text, length);
        if (column > indent && column + 1 + width > WIDTH) {
            buffer_printf(out, "\n%*s", indent, "");
            column = indent;
        } else if (column > indent) {
            buffer_put(out, ' ');
            column++;
        }
        sanitized_append(out, text, length);
        column += width;
        text += length;
        if (*text == '\n' && text[1]) {
            buffer_printf(out, "\n%*s", indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    buffer_put(out, '\n');
}

void prose_item(buffer *out, const char *term, int column, const char *text) {
    buffer_print(out, "  ");
    sanitized_append(out, term, strlen(term));
    const int gap = column - 2 - sanitized_width(term, strlen(term));
    buffer_printf(out, "%s%*s", gap < 2 ? "\n" : "", gap < 2 ? column : gap, "");
    prose_wrap(out, column, text);
}

void prose_itemf(buffer *out, const char *term, int column, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    prose_item(out, term, column, text);
}

figure prose_number(double value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%.0f", value);
    figure shown = {{0}};
    const size_t length = strlen(digits);
    for (size_t i = 0, used = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) {
            shown.text[used++] = ',';
        }
        shown.text[used++] = digits[i];
    }
    return shown;
}

static figure with_unit(double value, const char *unit) {
    figure shown;
    const int decimals = (value < 1) + (value < 10);
    snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, value, unit);
    return shown;
}

figure prose_size(double bytes) {
    if (bytes < 1e6) {
        return with_unit(bytes / 1e3, "kB");
    }
    if (bytes < 1e9) {
        return with_unit(bytes / 1e6, "MB");
    }
    return with_unit(bytes / 1e9, "GB");
}

figure prose_time(double seconds) {
    if (seconds < 1) {
        return with_unit(seconds * 1e3, "ms");
    }
    if (seconds < 120) {
        return with_unit(seconds, "s");
    }
    if (seconds < 7200) {
        return with_unit(seconds / 60, "min");
    }
    return with_unit(seconds / 3600, "h");
}

const char *prose_plural(double count) {
    return count == 1 ? "" : "s";
}
