#include "engine/text/tags.h"

#include "engine/text/elements.h"
#include "engine/text/scan.h"

static bool is_in_name(uint32_t code) {
    return ht_is_ascii_letter(code) || ht_is_digit(code) || ht_is_one_of(code, "-_:.");
}

/* The offset after the next '>', or 0 if a '<' or the end comes first. */
static size_t bare_end(ht_string text, size_t offset) {
    while (offset < text.length && text.data[offset] != '>' && text.data[offset] != '<') {
        offset++;
    }
    return offset < text.length && text.data[offset] == '>' ? offset + 1 : 0;
}

/* Where the first '<' or '>' outside a quoted value is, or the end. */
static size_t skip_attributes(ht_string text, size_t offset) {
    bool value_next = false;
    for (; offset < text.length && text.data[offset] != '>' && text.data[offset] != '<'; offset++) {
        char byte = text.data[offset];
        if (value_next && (byte == '"' || byte == '\'')) {
            const char *close = memchr(text.data + offset + 1, byte, text.length - offset - 1);
            if (!close) {
                return text.length;
            }
            offset = (size_t)(close - text.data);
        }
        value_next = byte == '=' || (value_next && ht_is_ascii_space(byte));
    }
    return offset;
}

static size_t tag_end(ht_string text, size_t offset, size_t *scan_budget) {
    if (*scan_budget > 0) {
        size_t stop = skip_attributes(text, offset);
        if (stop < text.length && text.data[stop] == '>') {
            return stop + 1;
        }
        *scan_budget -= stop < *scan_budget ? stop : *scan_budget;
    }
    return bare_end(text, offset);
}

static bool is_in_attribute_name(uint32_t code) {
    return !ht_is_ascii_space(code) && code != '=' && code != '/';
}

static bool is_in_bare_value(uint32_t code) {
    return !ht_is_ascii_space(code);
}

/* The value at *offset, which moves past it. */
static ht_string read_value(ht_string text, size_t *offset) {
    size_t start = *offset;
    if (!ht_is_one_of(ht_character_at(text, start), "\"'")) {
        *offset = ht_skip_while(text, start, is_in_bare_value);
        return ht_slice(text, start, *offset);
    }
    const char *close = memchr(text.data + start + 1, text.data[start], text.length - start - 1);
    size_t end = close ? (size_t)(close - text.data) : text.length;
    *offset = end + (close != NULL);
    return ht_slice(text, start + 1, end);
}

ht_string ht_tag_attribute(const ht_tag *tag, const char *name) {
    ht_string text = tag->attributes;
    for (size_t offset = 0; offset < text.length;) {
        size_t end = ht_skip_while(text, offset, is_in_attribute_name);
        if (end == offset) {
            offset++;
            continue;
        }
        bool wanted = ht_equals(ht_slice(text, offset, end), name);
        ht_string value = ht_slice(text, end, end);
        offset = ht_skip_while(text, end, ht_is_ascii_space);
        if (ht_character_at(text, offset) == '=') {
            offset = ht_skip_while(text, offset + 1, ht_is_ascii_space);
            value = read_value(text, &offset);
        }
        if (wanted) {
            return value;
        }
    }
    return (ht_string){0};
}

/* The " in patients aged " of "CD4<CD8 in patients aged >65". A browser would hide it; its writer did not mean that. */
static bool is_prose(const ht_tag *tag) {
    ht_string text = tag->attributes;
    if (tag->traits & HT_ELEMENT_FLAGGED || memchr(text.data, '=', text.length)) {
        return false;
    }
    size_t words = 0;
    for (size_t i = 1; i < text.length; i++) {
        words += ht_is_ascii_space(text.data[i - 1]) && !ht_is_ascii_space(text.data[i]) && text.data[i] != '/';
    }
    return words > 1 && !(tag->traits && ht_tag_attribute(tag, "hidden").data);
}

size_t ht_find_closing_tag(ht_string text, ht_string name) {
    size_t offset = 0;
    for (const char *found; (found = memmem(text.data + offset, text.length - offset, "</", 2)) != NULL;) {
        offset = (size_t)(found - text.data) + 2;
        size_t after = offset + name.length;
        if (after < text.length && strncasecmp(text.data + offset, name.data, name.length) == 0 &&
            !is_in_name(text.data[after])) {
            return offset - 2;
        }
    }
    return text.length;
}

static ht_tag read_element(ht_string text, size_t *scan_budget) {
    bool closing = text.data[1] == '/';
    size_t start = closing ? 2 : 1;
    size_t end = ht_skip_while(text, start, is_in_name);
    /* Not "<0.05", "<ann@example.org>" or "<https://example.org>". */
    if (end == text.length || !ht_is_ascii_letter(text.data[start]) || text.data[end - 1] == ':' ||
        !(ht_is_ascii_space(text.data[end]) || text.data[end] == '/' || text.data[end] == '>')) {
        return (ht_tag){0};
    }
    ht_tag tag = {.kind = HT_TAG_OPENING, .length = tag_end(text, end, scan_budget)};
    if (tag.length == 0) {
        return (ht_tag){0};
    }
    tag.name = ht_slice(text, start, end);
    tag.attributes = ht_slice(text, end, tag.length - 1);
    tag.traits = ht_element_traits(tag.name);
    if (closing) {
        tag.kind = HT_TAG_CLOSING;
    } else if (text.data[tag.length - 2] == '/') {
        tag.kind = HT_TAG_EMPTY;
    }
    return is_prose(&tag) ? (ht_tag){0} : tag;
}

/* One that is never closed takes the rest, as in a browser. */
static size_t comment_length(ht_string text) {
    for (size_t offset = strlen("<!"); offset < text.length; offset++) {
        if (text.data[offset] != '-') {
            continue;
        }
        if (ht_has_at(text, offset, "-->")) {
            return offset + strlen("-->");
        }
        if (offset >= strlen("<!--") && ht_has_at(text, offset, "--!>")) {
            return offset + strlen("--!>");
        }
    }
    return text.length;
}

ht_tag ht_read_tag(ht_string text, size_t *scan_budget) {
    if (text.length < strlen("<a>")) {
        return (ht_tag){0};
    }
    if (text.data[1] != '!' && text.data[1] != '?') {
        return read_element(text, scan_budget);
    }
    if (ht_has_at(text, 0, "<!--")) {
        return (ht_tag){.kind = HT_TAG_COMMENT, .length = comment_length(text)};
    }
    if (ht_has_at(text, 0, "<![CDATA[")) {
        return (ht_tag){.kind = HT_TAG_CDATA, .length = strlen("<![CDATA[")};
    }
    if (!ht_is_ascii_letter(text.data[2]) && text.data[2] != '[') {
        return (ht_tag){0};
    }
    size_t length = bare_end(text, 2);
    return (ht_tag){.kind = length ? HT_TAG_COMMENT : HT_TAG_NONE, .length = length};
}
