#include "worker/files/xml_scan.h"

#include <string.h>

/* The ">" of an end tag is looked for so far after its name. */
enum { MAX_TAG_SPACE = 256 };

bool xml_scan_is_plain_element(ht_string text, ht_string name) {
    const char *const end = text.data + text.length;
    const char *at = text.data;
    while ((at = memchr(at, '<', (size_t)(end - at))) && (size_t)(end - at) > name.length + 2) {
        at++;
        if (*at == '!' || *at == '?') {
            return false;
        }
        const bool closes = *at == '/';
        if (at[closes] == name.data[0] && memcmp(at + closes, name.data, name.length) == 0 &&
            strchr(" \t\n/>", at[closes + name.length])) {
            return closes;
        }
    }
    return false;
}

bool xml_scan_end_tag(ht_string text, ht_string tag, size_t *passed) {
    const char *const end = text.data + text.length;
    for (const char *at = text.data; tag.length && (at = memmem(at, (size_t)(end - at), tag.data, tag.length));) {
        at += tag.length;
        const size_t left = (size_t)(end - at);
        const ht_string after = string_trimmed((ht_string){at, left < MAX_TAG_SPACE ? left : MAX_TAG_SPACE});
        if (after.length && after.data[0] == '>') {
            *passed = (size_t)(after.data + 1 - text.data);
            return true;
        }
    }
    const size_t undecided = tag.length + MAX_TAG_SPACE;
    *passed = text.length > undecided ? text.length - undecided : 0;
    return false;
}

bool xml_scan_needs_doctype(ht_string text) {
    static const char *const known[] = {"&#", "&lt;", "&gt;", "&amp;", "&quot;", "&apos;"};
    const char *const end = text.data + text.length;
    for (const char *at = text.data; (at = memchr(at, '&', (size_t)(end - at))); at++) {
        bool is_known = false;
        for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
            is_known |= string_starts_with((ht_string){at, (size_t)(end - at)}, string_of(known[i]));
        }
        if (!is_known) {
            return true;
        }
    }
    return false;
}
