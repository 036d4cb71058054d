#include "engine/text/tags.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_NAME = 32 };

/* In lower case and without a namespace, with a space on both sides. As in a browser, any other name is inline. */
static const char BLOCKS[] =
    " address article aside blockquote body br button caption center dd details dialog div dl dt fieldset figcaption"
    " figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol option p section"
    " select summary table tbody td textarea tfoot th thead title tr ul"
    /* JATS */
    " abstract trans-abstract article-title trans-title alt-title subtitle sec label list list-item def def-item"
    " def-list fig table-wrap table-wrap-foot disp-formula disp-quote boxed-text break fn ack app front back ref"
    " ref-list kwd kwd-group aff contrib surname given-names journal-title journal-id article-id subject statement"
    " copyright-statement attrib verse-line"
    /* PubMed */
    " abstracttext articletitle vernaculartitle copyrightinformation keyword pmid author affiliation descriptorname"
    /* NITF, NewsML, RSS, DocBook, Elsevier and BioC */
    " headline hedline hl1 hl2 byline dateline lead block item entry description content para simple-para"
    " section-title paragraph passage sentence ";

/* No reader sees their content. */
static const char HIDDEN[] = " script style template noscript iframe svg tex-math annotation annotation-xml ";

/* They often have several attributes without a value. */
static const char FLAGGED[] = " script iframe video audio input select option textarea button details table td ";

static bool is_letter(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

static bool is_blank(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_in_name(char byte) {
    return is_letter(byte) || (byte >= '0' && byte <= '9') || byte == '-' || byte == '_' || byte == ':' || byte == '.';
}

static bool starts_with(ht_string text, const char *prefix) {
    return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool is_one_of(const char *list, ht_string name) {
    const char *colon = memrchr(name.data, ':', name.length);
    const char *local = colon ? colon + 1 : name.data;
    size_t length = (size_t)(name.data + name.length - local);
    if (length > LONGEST_NAME) {
        return false;
    }
    char entry[LONGEST_NAME + 3] = " ";
    for (size_t i = 0; i < length; i++) {
        entry[i + 1] = (char)(is_letter(local[i]) ? local[i] | 0x20 : local[i]);
    }
    entry[length + 1] = ' ';
    return strstr(list, entry) != NULL;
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
        value_next = byte == '=' || (value_next && is_blank(byte));
    }
    return offset;
}

static size_t tag_end(ht_string text, size_t offset, size_t *patience) {
    if (*patience > 0) {
        size_t stop = skip_attributes(text, offset);
        if (stop < text.length && text.data[stop] == '>') {
            return stop + 1;
        }
        *patience -= stop < *patience ? stop : *patience;
    }
    return bare_end(text, offset);
}

/* The " in patients aged " of "CD4<CD8 in patients aged >65". A browser would hide it; its writer did not mean that. */
static bool is_prose(ht_string name, ht_string attributes) {
    size_t words = 0;
    for (size_t i = 1; i < attributes.length; i++) {
        words += is_blank(attributes.data[i - 1]) && !is_blank(attributes.data[i]) && attributes.data[i] != '/';
    }
    return words > 1 && !memchr(attributes.data, '=', attributes.length) && !is_one_of(FLAGGED, name);
}

/* Where the element's closing tag starts. Without one it hides all the rest, as in a browser. */
static size_t hidden_end(ht_string text, size_t offset, ht_string name) {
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

static ht_tag read_element(ht_string text, size_t *patience) {
    bool closing = text.data[1] == '/';
    size_t start = closing ? 2 : 1;
    size_t end = start;
    while (end < text.length && is_in_name(text.data[end])) {
        end++;
    }
    /* Not "<0.05", "<ann@example.org>" or "<https://example.org>". */
    if (end == text.length || !is_letter(text.data[start]) || text.data[end - 1] == ':' ||
        !(is_blank(text.data[end]) || text.data[end] == '/' || text.data[end] == '>')) {
        return (ht_tag){0};
    }
    ht_string name = {text.data + start, end - start};
    ht_tag tag = {HT_TAG_INLINE, closing, tag_end(text, end, patience)};
    if (tag.length == 0 || is_prose(name, (ht_string){text.data + end, tag.length - 1 - end})) {
        return (ht_tag){0};
    }
    if (is_one_of(BLOCKS, name)) {
        tag.kind = HT_TAG_BLOCK;
    } else if (is_one_of(" pre preformat ", name)) {
        tag.kind = HT_TAG_PREFORMATTED;
    } else if (!closing && text.data[tag.length - 2] != '/' && is_one_of(HIDDEN, name)) {
        tag.length = hidden_end(text, tag.length, name);
    } else if (is_one_of(" xref ", name) && memmem(text.data, tag.length, "bibr", strlen("bibr"))) {
        tag.kind = HT_TAG_CITATION;
    }
    return tag;
}

ht_tag ht_read_tag(ht_string text, size_t *patience) {
    if (text.length < strlen("<a>")) {
        return (ht_tag){0};
    }
    if (starts_with(text, "<!--")) {
        const char *end = memmem(text.data + 2, text.length - 2, "-->", 3);
        return (ht_tag){.kind = HT_TAG_INLINE, .length = end ? (size_t)(end - text.data) + 3 : text.length};
    }
    if (starts_with(text, "<![CDATA[")) {
        return (ht_tag){.kind = HT_TAG_CDATA, .length = strlen("<![CDATA[")};
    }
    if (text.data[1] == '!' || text.data[1] == '?') {
        size_t length = is_letter(text.data[2]) || text.data[2] == '[' ? bare_end(text, 2) : 0;
        return (ht_tag){.kind = length ? HT_TAG_INLINE : HT_TAG_NONE, .length = length};
    }
    return read_element(text, patience);
}
