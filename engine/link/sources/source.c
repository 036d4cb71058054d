#include "engine/link/sources/source.h"

#include "engine/base/error.h"
#include "engine/text/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 16, MAX_LINE_BYTES = 16 << 20 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool ht_source_open(ht_source *source, const char *path, ht_builder *builder, ht_error *error) {
    *source = (ht_source){.path = path, .builder = builder, .error = error, .file = gzopen(path, "rbe")};
    if (!source->file) {
        return ht_fail(error, HT_ERROR_DICTIONARY, "%s: %s", path, strerror(errno));
    }
    return true;
}

void ht_source_close(ht_source *source) {
    gzclose(source->file);
    free(source->buffer.items);
}

void ht_source_fail(ht_source *source, const char *format, ...) {
    if (source->failed) {
        return;
    }
    char message[sizeof source->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ht_set_error(source->error, HT_ERROR_DICTIONARY, "%s, line %" PRIu64 ": %s", source->path, source->line_number,
                 message);
    source->failed = true;
}

void ht_source_fail_memory(ht_source *source) {
    ht_set_no_memory(source->error);
    source->failed = true;
}

/* Drops the lines that were read, and appends a block of the file. The buffer always ends with a NUL. */
static void fill(ht_source *source) {
    if (source->next > 0) {
        source->buffer.count -= source->next;
        memmove(source->buffer.items, source->buffer.items + source->next, source->buffer.count);
        source->next = 0;
    }
    if (!ht_array_reserve(&source->buffer, BLOCK_BYTES + 1)) {
        ht_source_fail_memory(source);
        return;
    }
    int count = gzread(source->file, source->buffer.items + source->buffer.count, BLOCK_BYTES), status = Z_OK;
    if (count > 0) {
        source->buffer.count += (size_t)count;
    } else {
        gzerror(source->file, &status);
        source->ended = true;
    }
    source->buffer.items[source->buffer.count] = '\0';
    if (status == Z_ERRNO) {
        ht_source_fail(source, "%s", strerror(errno));
    } else if (status != Z_OK) {
        ht_source_fail(source, "the gzipped data is %s", status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
}

/* Reads until the buffer holds the next line with the whole of its line break. Returns its length without that. */
static size_t buffer_line(ht_source *source) {
    size_t length = 0;
    while (!source->failed) {
        size_t left = source->buffer.count - source->next;
        if (left > 0) {
            length += strcspn(source->buffer.items + source->next + length, "\r\n");
        }
        if (length > MAX_LINE_BYTES) {
            ht_source_fail(source, "the line is longer than 16 MiB");
        } else if (length + 1 < left || source->ended) {
            break;
        } else {
            fill(source);
        }
    }
    return length;
}

bool ht_source_next_line(ht_source *source) {
    source->line_number++;
    size_t length = buffer_line(source), left = source->buffer.count - source->next;
    if (source->failed) {
        return false;
    }
    if (left == 0) {
        source->line_number -= source->line_number > 1;
        return false;
    }
    ht_string line = {source->buffer.items + source->next, length};
    if (length < left && line.data[length] == '\0') {
        ht_source_fail(source, "this is not UTF-8 text; unpack it if it is an archive, and save a spreadsheet or "
                               "UTF-16 as \"CSV UTF-8\"");
        return false;
    }
    if (ht_utf8_check(line) != length) {
        ht_source_fail(source, "this is not UTF-8; save the file as UTF-8");
        return false;
    }
    source->next += length;
    if (length < left) {
        source->next += line.data[length] == '\r' && line.data[length + 1] == '\n' ? 2 : 1;
    }
    /* Files that were joined have one on later lines too. */
    while (ht_starts_with(line, BYTE_ORDER_MARK)) {
        line = (ht_string){line.data + strlen(BYTE_ORDER_MARK), line.length - strlen(BYTE_ORDER_MARK)};
    }
    source->line = line;
    return true;
}

bool ht_source_next_filled_line(ht_source *source) {
    while (ht_source_next_line(source)) {
        if (strspn(source->line.data, " \t") < source->line.length) {
            return true;
        }
    }
    return false;
}

size_t ht_split_tabs(ht_string line, ht_string *columns, size_t capacity) {
    size_t count = 0;
    for (size_t start = 0; start <= line.length; count++) {
        const char *tab = memchr(line.data + start, '\t', line.length - start);
        size_t end = tab ? (size_t)(tab - line.data) : line.length;
        if (count < capacity) {
            columns[count] = (ht_string){line.data + start, end - start};
        }
        start = end + 1;
    }
    return count;
}

bool ht_is_number(ht_string text) {
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] < '0' || text.data[i] > '9') {
            return false;
        }
    }
    return text.length > 0;
}
