#include "engine/text/escaped.h"

#include "engine/text/elements.h"
#include "engine/text/references.h"
#include "engine/text/scan.h"
#include "engine/text/tags.h"

typedef struct {
    ht_string text;
    size_t scan_budget;
    bool has_real_html;      /* So far. */
    size_t last_closing_tag; /* The offset of the last one that is escaped, or 0. */
} unescaper;

static size_t find_last_closing_tag(ht_string text) {
    size_t last = 0;
    for (size_t offset = 0; offset < text.length; offset++) {
        if (text.data[offset] == '&') {
            ht_reference reference = ht_read_reference(ht_slice(text, offset, text.length));
            if (reference.text[0] == '<' && ht_has_at(text, offset + reference.length, "/")) {
                last = offset;
            }
        }
    }
    return last;
}

/* Atom wraps real XHTML in this. Other real tags, such as Crossref's <jats:p>, may well hold escaped HTML. */
static bool is_xhtml_div(const ht_tag *tag) {
    const ht_string local = ht_local_name(tag->name);
    return ht_equals(local, "div") && (local.length < tag->name.length || ht_tag_attribute(tag, "xmlns").data);
}

/* How much of the text that starts with '<' stays as it is. */
static size_t skip_real_tag(unescaper *in, ht_string text) {
    ht_tag tag = ht_read_tag(text, &in->scan_budget);
    if (tag.kind == HT_TAG_CDATA) {
        const char *end = memmem(text.data, text.length, "]]>", 3);
        return end ? (size_t)(end - text.data) : text.length;
    }
    if (tag.kind == HT_TAG_OPENING) {
        in->has_real_html |= is_xhtml_div(&tag);
    }
    return tag.kind == HT_TAG_NONE ? 1 : tag.length;
}

/* Feeds mix escaped HTML with real XHTML and with plain text, and in those two an escaped '<' is only a character.
 * Taken for the start of a script, it would hide all that follows. `offset` is just after it. */
static bool starts_escaped_tag(const unescaper *in, size_t offset) {
    if (in->has_real_html) {
        return false;
    }
    if (offset < in->last_closing_tag) {
        return true;
    }
    ht_string name = ht_slice(in->text, offset, ht_skip_while(in->text, offset, ht_is_ascii_letter));
    return !name.length || !(ht_element_traits(name) & HT_ELEMENT_HIDDEN);
}

void ht_unescape_markup(ht_rewrite *rewrite) {
    ht_string text = rewrite->source;
    unescaper in = {.text = text, .scan_budget = text.length, .last_closing_tag = find_last_closing_tag(text)};
    for (size_t offset = 0; offset < text.length;) {
        ht_string rest = ht_slice(text, offset, text.length);
        size_t length = 1;
        if (rest.data[0] == '<') {
            length = skip_real_tag(&in, rest);
        } else if (rest.data[0] == '&') {
            ht_reference reference = ht_read_reference(rest);
            if (reference.length > 0 &&
                (reference.text[0] != '<' || starts_escaped_tag(&in, offset + reference.length))) {
                length = reference.length;
                ht_rewrite_replace(rewrite, offset, offset + length, reference.text);
            }
        }
        offset += length;
    }
}
