/* Tells whether a text seems to hold markup, so that a caller can say which setting reads it. */
#include "engine/text/elements.h"
#include "engine/text/references.h"
#include "engine/text/scan.h"
#include "engine/text/tags.h"

enum { SAMPLE_BYTES = 4096 };

/* The text need not be valid, and the readers of tags take only valid text. So the sample is cut where that ends. */
static ht_string sample_of(ht_string text) {
    text.length = text.length < SAMPLE_BYTES ? text.length : SAMPLE_BYTES;
    text.length = ht_utf8_check(text);
    return text;
}

/* Prose has things like "a <b and c> d" by accident. */
static bool is_sure_tag(const ht_tag *tag) {
    if (tag->kind != HT_TAG_OPENING && tag->kind != HT_TAG_EMPTY) {
        return tag->kind != HT_TAG_NONE;
    }
    return tag->traits & HT_ELEMENT_BLOCK || memmem(tag->attributes.data, tag->attributes.length, "=\"", 2);
}

bool ht_looks_like_markup(ht_string text) {
    text = sample_of(text);
    size_t scan_budget = text.length;
    for (size_t offset = 0; offset < text.length; offset++) {
        ht_string rest = ht_slice(text, offset, text.length);
        if (rest.data[0] == '<') {
            ht_tag tag = ht_read_tag(rest, &scan_budget);
            if (is_sure_tag(&tag)) {
                return true;
            }
        } else if (rest.data[0] == '&') {
            ht_reference reference = ht_read_reference(rest);
            if (reference.length > 0 && rest.data[reference.length - 1] == ';') {
                return true;
            }
        }
    }
    return false;
}

bool ht_looks_like_escaped_markup(ht_string text) {
    text = sample_of(text);
    if (text.length == 0 || !memchr(text.data, '&', text.length)) {
        return false;
    }
    /* The text unescaped once, without the tags that it had before. */
    char once[SAMPLE_BYTES];
    size_t length = 0;
    for (size_t offset = 0; offset < text.length; length++) {
        char byte = text.data[offset];
        ht_reference reference = {0};
        if (byte == '&') {
            reference = ht_read_reference(ht_slice(text, offset, text.length));
        }
        once[length] = (char)(byte == '<' ? ' ' : byte);
        if (reference.length > 0) {
            once[length] = (char)(reference.text[1] ? '?' : reference.text[0]);
        }
        offset += reference.length > 0 ? reference.length : 1;
    }
    return ht_looks_like_markup((ht_string){once, length});
}
