/* Short ways to write and compare texts in these tests. */
#ifndef HT_TESTS_UNIT_TEXT_SLICES_H
#define HT_TESTS_UNIT_TEXT_SLICES_H

#include "engine/text/utf8.h"
#include "tests/unit/test.h"

#include <stdio.h>
#include <string.h>

/* Of a literal, which may hold a NUL. */
#define TEXT(literal) ((ht_string){literal, sizeof(literal) - 1})

enum { LIST_BYTES = 1024 };

static inline ht_string text_of(const char *string) {
    return (ht_string){string, strlen(string)};
}

/* Adds text[range] to a list whose items are parted by '|'. */
static inline void list_slice(char list[LIST_BYTES], ht_string text, ht_range range) {
    size_t length = strlen(list);
    snprintf(list + length, LIST_BYTES - length, "%s%.*s", length ? "|" : "", (int)(range.end - range.start),
             text.data + range.start);
}

#endif
