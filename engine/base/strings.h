/* Comparing strings that carry their length. Case counts. */
#ifndef HT_ENGINE_BASE_STRINGS_H
#define HT_ENGINE_BASE_STRINGS_H

#include <headtail.h>
#include <string.h>

static inline ht_string ht_string_of(const char *text) {
    return (ht_string){text, strlen(text)};
}

static inline bool ht_strings_equal(ht_string a, ht_string b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool ht_string_is(ht_string text, const char *other) {
    return ht_strings_equal(text, ht_string_of(other));
}

static inline bool ht_starts_with(ht_string text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.data, prefix, length) == 0;
}

static inline bool ht_ends_with(ht_string text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && memcmp(text.data + text.length - length, suffix, length) == 0;
}

#endif
