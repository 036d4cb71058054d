#include "engine/text/escaped.h"

#include "engine/text/references.h"
#include "engine/text/scan.h"
#include "engine/text/tags.h"

/* How much of the text that starts with '<' stays as it is. */
static size_t literal_length(ht_string text, size_t *scan_budget) {
    ht_tag tag = ht_read_tag(text, scan_budget);
    if (tag.kind == HT_TAG_CDATA) {
        const char *end = memmem(text.data, text.length, "]]>", 3);
        return end ? (size_t)(end - text.data) : text.length;
    }
    return tag.kind == HT_TAG_NONE ? 1 : tag.length;
}

void ht_unescape_markup(ht_rewrite *rewrite) {
    ht_string text = rewrite->source;
    size_t scan_budget = text.length;
    for (size_t offset = 0; offset < text.length;) {
        ht_string rest = ht_slice(text, offset, text.length);
        size_t length = 1;
        if (rest.data[0] == '<') {
            length = literal_length(rest, &scan_budget);
        } else if (rest.data[0] == '&') {
            ht_reference reference = ht_read_reference(rest);
            if (reference.length > 0) {
                length = reference.length;
                ht_rewrite_replace(rewrite, offset, offset + length, reference.text);
            }
        }
        offset += length;
    }
}
