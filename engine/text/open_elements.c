#include "engine/text/open_elements.h"

#include "engine/text/elements.h"
#include "engine/text/scan.h"

ht_open_element ht_innermost_element(const ht_open_elements *open) {
    return open->count > 0 ? open->items[open->count - 1] : (ht_open_element){0};
}

static bool same_name(ht_string a, ht_string b) {
    return a.length == b.length && strncasecmp(a.data, b.data, a.length) == 0;
}

/* Whether `tag` ends the element, as <dd> ends <dt> and <tr> ends <td>. */
static bool is_ended_by(const ht_open_element *element, const ht_tag *tag) {
    if (ht_equals(element->name, "p")) {
        return tag->traits & (HT_ELEMENT_ENDS_PARAGRAPH | HT_ELEMENT_ENDS_ITSELF) && tag->traits & HT_ELEMENT_BLOCK;
    }
    if (!(element->traits & tag->traits & HT_ELEMENT_ENDS_ITSELF)) {
        return false;
    }
    if (ht_equals(element->name, "tr")) {
        return ht_equals(tag->name, "tr");
    }
    /* Those that end each other share their first letter. */
    return strncasecmp(element->name.data, tag->name.data, 1) == 0;
}

void ht_close_implied_elements(ht_open_elements *open, const ht_tag *tag) {
    while (tag->traits & HT_ELEMENT_ENDS_SVG && ht_innermost_element(open).in_svg) {
        open->count--;
    }
    if (!(tag->traits & (HT_ELEMENT_ENDS_PARAGRAPH | HT_ELEMENT_ENDS_ITSELF))) {
        return;
    }
    for (size_t depth = open->count; depth > 0; depth--) {
        const ht_open_element *element = &open->items[depth - 1];
        if (is_ended_by(element, tag)) {
            open->count = depth - 1;
        } else if (!(element->traits & HT_ELEMENT_INLINE)) {
            break;
        }
    }
}

static bool has_content(const ht_tag *tag) {
    static const char *const HTML_ATTRIBUTES[] = {"href", "src", "srcset", "content", "charset"};
    for (size_t i = 0; tag->traits & HT_ELEMENT_VOID_IN_HTML && i < sizeof HTML_ATTRIBUTES / sizeof(char *); i++) {
        if (ht_tag_attribute(tag, HTML_ATTRIBUTES[i]).data) {
            return false;
        }
    }
    return tag->kind == HT_TAG_OPENING && !(tag->traits & HT_ELEMENT_VOID);
}

void ht_open_element_for(ht_open_elements *open, const ht_tag *tag, bool hidden, size_t text_start) {
    ht_open_element parent = ht_innermost_element(open);
    size_t room = HT_MAX_OPEN_ELEMENTS + (hidden && !parent.hidden);
    if (!has_content(tag) || open->count >= room) {
        return;
    }
    ht_string name = ht_local_name(tag->name);
    bool holds_html = ht_equals(name, "foreignObject") || ht_equals(name, "desc") || ht_equals(name, "title");
    open->items[open->count++] = (ht_open_element){
        .name = tag->name,
        .traits = tag->traits,
        .text_start = text_start,
        .hidden = parent.hidden || hidden,
        .in_math = tag->traits & HT_ELEMENT_MATH || (parent.in_math && !(tag->traits & HT_ELEMENT_BLOCK)),
        .in_svg = ht_equals(name, "svg") || (parent.in_svg && !holds_html),
    };
}

ht_open_element ht_close_element(ht_open_elements *open, const ht_tag *tag) {
    for (size_t depth = open->count; depth > 0; depth--) {
        if (same_name(open->items[depth - 1].name, tag->name)) {
            open->count = depth - 1;
            return open->items[open->count];
        }
    }
    return (ht_open_element){0};
}

/* Whether the last declaration of `property` in a style attribute has this value. */
static bool declares(ht_string style, const char *property, const char *value) {
    bool found = false;
    for (size_t offset = 0; offset < style.length;) {
        offset = ht_skip_while(style, offset, ht_is_space);
        if (ht_has_at(style, offset, property)) {
            size_t colon = ht_skip_while(style, offset + strlen(property), ht_is_space);
            if (ht_character_at(style, colon) == ':') {
                found = ht_has_at(style, ht_skip_while(style, colon + 1, ht_is_space), value);
            }
        }
        const char *end = memchr(style.data + offset, ';', style.length - offset);
        offset = end ? (size_t)(end - style.data) + 1 : style.length;
    }
    return found;
}

bool ht_tag_hides(const ht_tag *tag) {
    if (tag->traits & HT_ELEMENT_HIDDEN) {
        return true;
    }
    if (ht_equals(tag->name, "dialog") && !ht_tag_attribute(tag, "open").data) {
        return true;
    }
    /* A page hides all of itself only until its scripts have run. */
    if (tag->attributes.length == 0 || ht_equals(tag->name, "body") || ht_equals(tag->name, "html")) {
        return false;
    }
    ht_string hidden = ht_tag_attribute(tag, "hidden");
    if (hidden.data && !ht_equals(hidden, "until-found")) {
        return true;
    }
    ht_string style = ht_tag_attribute(tag, "style");
    return declares(style, "display", "none") || declares(style, "visibility", "hidden");
}
