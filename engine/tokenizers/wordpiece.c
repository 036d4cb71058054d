#include "engine/tokenizers/wordpiece.h"

#include "engine/base/error.h"

#include <string.h>

enum { MAX_FILE_BYTES = 1 << 28, BOM_BYTES = 3 };

static size_t line_end(ht_string file, size_t start) {
    const char *end = memchr(file.data + start, '\n', file.length - start);
    return end ? (size_t)(end - file.data) : file.length;
}

static bool count_lines(ht_string file, int32_t *lines, ht_error *error) {
    if (file.length == 0) {
        return ht_fail(error, HT_ERROR_MODEL, "it is empty");
    }
    if (file.length > MAX_FILE_BYTES) {
        return ht_fail(error, HT_ERROR_MODEL, "it is larger than %d MiB", MAX_FILE_BYTES >> 20);
    }
    size_t valid = ht_utf8_check(file);
    if (valid < file.length) {
        return ht_fail(error, HT_ERROR_MODEL, "it is not UTF-8 at byte %zu", valid);
    }
    for (size_t start = 0; start < file.length; start = line_end(file, start) + 1) {
        *lines += 1;
    }
    if (*lines > HT_MAX_VOCABULARY) {
        return ht_fail(error, HT_ERROR_MODEL, "it has more than %d lines", HT_MAX_VOCABULARY);
    }
    return true;
}

static bool add_line(ht_vocabulary *vocabulary, int32_t id, ht_string line) {
    const unsigned char *bytes = (const unsigned char *)line.data;
    while (line.length > 0 && bytes[line.length - 1] < 0x80 && ht_is_space(bytes[line.length - 1])) {
        line.length--;
    }
    if (line.length > 2 && bytes[0] == '#' && bytes[1] == '#') {
        return ht_vocabulary_add(vocabulary, id, (ht_string){line.data + 2, line.length - 2}, true);
    }
    return ht_vocabulary_add(vocabulary, id, line, false);
}

static bool add_lines(ht_vocabulary *vocabulary, ht_string file) {
    bool has_bom = file.length >= BOM_BYTES && memcmp(file.data, "\xef\xbb\xbf", BOM_BYTES) == 0;
    size_t start = has_bom ? BOM_BYTES : 0;
    for (int32_t id = 0; start < file.length; id++) {
        size_t end = line_end(file, start);
        if (!add_line(vocabulary, id, (ht_string){file.data + start, end - start})) {
            return false;
        }
        start = end + 1;
    }
    return true;
}

ht_vocabulary *ht_wordpiece_read(ht_string file, ht_error *error) {
    int32_t lines = 0;
    if (!count_lines(file, &lines, error)) {
        return NULL;
    }
    ht_vocabulary *vocabulary = ht_vocabulary_new(lines);
    if (!vocabulary || !add_lines(vocabulary, file)) {
        ht_vocabulary_free(vocabulary);
        ht_set_no_memory(error);
        return NULL;
    }
    return vocabulary;
}

/* Pieces are valid UTF-8, so none can end inside a character. */
size_t ht_wordpiece_split(const ht_vocabulary *vocabulary, ht_string word, int32_t *pieces) {
    size_t count = 0;
    for (; word.length > 0; count++) {
        size_t length = ht_vocabulary_longest(vocabulary, word, count > 0, &pieces[count]);
        if (length == 0) {
            return 0;
        }
        word = (ht_string){word.data + length, word.length - length};
    }
    return count;
}
