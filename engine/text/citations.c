#include "engine/text/citations.h"

#include "engine/text/elements.h"
#include "engine/text/references.h"
#include "engine/text/scan.h"
#include "engine/text/superscripts.h"
#include "engine/text/tags.h"

/* In bytes of markup. */
enum { LONGEST_ELEMENT = 2048, LONGEST_UNDECLARED = 1024, LONGEST_SEPARATOR = 24, LOOK_AHEAD = 96 };

/* The start of what a reader sees in a short piece of markup. */
typedef struct {
    char bytes[HT_LONGEST_MARK];
    size_t length;
    bool whole, has_link, has_citation;
} excerpt;

/* At most `length` bytes from `start`, in whole characters. */
static ht_string window(ht_string text, size_t start, size_t length) {
    size_t end = text.length - start < length ? text.length : start + length;
    while (end < text.length && ((unsigned char)text.data[end] & 0xc0U) == 0x80) {
        end--;
    }
    return ht_slice(text, start, end);
}

static ht_tag tag_at(ht_string text, size_t offset) {
    size_t scan_budget = LONGEST_ELEMENT;
    if (ht_character_at(text, offset) != '<') {
        return (ht_tag){0};
    }
    return ht_read_tag(window(text, offset, LONGEST_ELEMENT), &scan_budget);
}

/* JATS, TEI, DPUB-ARIA and EPUB say in an attribute what a link refers to. */
static bool is_declared_citation(const ht_tag *tag) {
    static const char *const DECLARATIONS[][2] = {
        {"ref-type", "bibr"}, {"ref-type", "ref"},     {"ref-type", "fn"},           {"ref-type", "table-fn"},
        {"ref-type", "aff"},  {"ref-type", "corresp"}, {"ref-type", "author-notes"}, {"type", "bibr"},
        {"type", "foot"},     {"role", "doc-noteref"}, {"role", "doc-biblioref"},    {"epub:type", "noteref"},
    };
    if (!(tag->traits & (HT_ELEMENT_LINK | HT_ELEMENT_SUPERSCRIPT)) && !ht_equals(ht_local_name(tag->name), "ref")) {
        return false;
    }
    for (size_t i = 0; i < sizeof DECLARATIONS / sizeof *DECLARATIONS; i++) {
        if (ht_equals(ht_tag_attribute(tag, DECLARATIONS[i][0]), DECLARATIONS[i][1])) {
            return true;
        }
    }
    return false;
}

/* Stops at a tag that parts words. */
static excerpt read_excerpt(ht_string markup) {
    excerpt seen = {0};
    for (size_t offset = 0; offset < markup.length;) {
        ht_tag tag = tag_at(markup, offset);
        if (tag.kind != HT_TAG_NONE) {
            if (!(tag.traits & HT_ELEMENT_INLINE)) {
                return seen;
            }
            seen.has_link |= (tag.traits & HT_ELEMENT_LINK) != 0;
            seen.has_citation |= is_declared_citation(&tag);
            offset += tag.length;
            continue;
        }
        size_t end = offset;
        ht_reference reference = {0};
        if (ht_utf8_next(markup.data, &end) == '&') {
            reference = ht_read_reference(ht_slice(markup, offset, markup.length));
        }
        ht_string next = ht_slice(markup, offset, end);
        if (reference.length > 0) {
            next = (ht_string){reference.text, strlen(reference.text)};
            end = offset + reference.length;
        }
        if (seen.length + next.length > sizeof seen.bytes) {
            return seen;
        }
        memcpy(seen.bytes + seen.length, next.data, next.length);
        seen.length += next.length;
        offset = end;
    }
    seen.whole = true;
    return seen;
}

static ht_string text_of(const excerpt *seen) {
    return (ht_string){seen->bytes, seen->length};
}

/* A link that touches a word and leads into its own document, or has its text in brackets. */
static bool is_note_link(const ht_tag *tag, ht_string before, const excerpt *content) {
    ht_string target = ht_tag_attribute(tag, "href");
    if (content->length == 0 || (target.data && !memchr(target.data, '#', target.length))) {
        return false;
    }
    uint32_t last = ht_character_before(before, before.length);
    return (content->bytes[0] == '[' && ht_is_digit(ht_character_at(text_of(content), 1))) ||
           (ht_is_alphanumeric(last) && !ht_equals(ht_tag_attribute(tag, "ref-type"), "fig"));
}

static bool is_mark(const ht_tag *tag, ht_string before, ht_string inside, ht_string after) {
    excerpt content = read_excerpt(inside);
    if (tag->traits & HT_ELEMENT_SUPERSCRIPT && content.has_citation) {
        return true;
    }
    if (!content.whole || !ht_has_form_of_mark(text_of(&content))) {
        return false;
    }
    if (tag->traits & HT_ELEMENT_LINK) {
        return is_note_link(tag, before, &content);
    }
    if (content.has_link) {
        return true;
    }
    excerpt following = read_excerpt(after);
    /* The minus of a charge may be a superscript of its own, typed as a hyphen. */
    if (ht_has_at(after, 0, "<sup>-</sup>") && !ht_has_at(after, strlen("<sup>-</sup>"), "<sup>")) {
        return false;
    }
    return ht_superscript_is_mark(before, text_of(&content), text_of(&following));
}

/* Where the mark at `start` ends, or `start`. */
static size_t skip_mark(ht_string before, ht_string markup, size_t start) {
    ht_tag tag = tag_at(markup, start);
    if (tag.kind != HT_TAG_OPENING) {
        return start;
    }
    bool declared = is_declared_citation(&tag);
    if (!declared && !(tag.traits & (HT_ELEMENT_LINK | HT_ELEMENT_SUPERSCRIPT))) {
        return start;
    }
    ht_string rest = window(markup, start + tag.length, declared ? LONGEST_ELEMENT : LONGEST_UNDECLARED);
    size_t inside = ht_find_closing_tag(rest, tag.name);
    ht_tag closing = tag_at(rest, inside);
    if (closing.kind != HT_TAG_CLOSING) {
        return start;
    }
    size_t end = start + tag.length + inside + closing.length;
    if (declared || is_mark(&tag, before, ht_slice(rest, 0, inside), window(markup, end, LOOK_AHEAD))) {
        return end;
    }
    return start;
}

static bool is_separator(uint32_t code) {
    return code == ',' || code == ';' || code == 0x2212 || ht_is_hyphen(code) || ht_is_space(code);
}

/* Past ", ", "&#x2013;" or "<sup>,</sup>". */
static size_t skip_separator(ht_string markup, size_t start) {
    ht_string rest = window(markup, start, LONGEST_SEPARATOR);
    const char *stop = NULL;
    if (ht_has_at(rest, 0, "<sup>")) {
        size_t end = ht_find_closing_tag(rest, (ht_string){"sup", 3}) + strlen("</sup>");
        stop = end <= rest.length ? rest.data + end : NULL;
    } else {
        stop = memchr(rest.data, '<', rest.length);
    }
    if (!stop) {
        return start;
    }
    size_t length = (size_t)(stop - rest.data);
    excerpt seen = read_excerpt(window(rest, 0, length));
    bool separates = seen.whole && ht_skip_while(text_of(&seen), 0, is_separator) == seen.length;
    return separates ? start + length : start;
}

size_t ht_citations_length(ht_string before, ht_string markup) {
    size_t start = markup.data[0] == '[' || markup.data[0] == '(';
    size_t end = skip_mark(before, markup, start);
    if (end == start) {
        return 0;
    }
    for (;;) {
        size_t next = skip_separator(markup, end);
        bool spaced = ht_is_space(ht_character_before(markup, next));
        size_t next_end = skip_mark(spaced ? (ht_string){"", 0} : before, markup, next);
        if (next_end == next) {
            break;
        }
        end = next_end;
    }
    if (start == 0) {
        return end;
    }
    return ht_is_one_of(ht_character_at(markup, end), ")]") ? end + 1 : 0;
}
