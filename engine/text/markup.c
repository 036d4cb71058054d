/* One pass and no tree, so tags that are never closed or closed out of order do no harm. An HTML parser would not say
 * which bytes each character came from. */
#include "engine/text/markup.h"

#include "engine/text/citations.h"
#include "engine/text/elements.h"
#include "engine/text/open_elements.h"
#include "engine/text/references.h"
#include "engine/text/scan.h"

enum { SCAN_BUDGET_PER_BYTE = 4, SHORTEST_LISTED_WORD = 4 };

/* The tags since the last text. What they mean depends on the text that follows. */
typedef struct {
    ht_range last_tag;
    bool parts_words;
    bool closed_unknown, unknown_siblings;
    unsigned closed, opened; /* HT_ELEMENT_LINK and HT_ELEMENT_SPAN: of what closed, and what opened after that. */
    size_t closed_text_start;
} boundary;

typedef struct {
    ht_rewrite *out;
    ht_string markup;
    size_t offset, scan_budget;
    const char *const *skip;
    size_t skip_count;
    ht_open_elements open;
    boundary pending;
    bool joins_lines, in_cdata;
    size_t cdata_end;   /* Where its "]]>" is. */
    bool cdata_is_text; /* What is left of it has no tags. */
    bool keeps_lines;   /* Until the first block tag, line breaks are all the structure that a text has. */
} reader;

static ht_string rest_of(const reader *in) {
    return ht_slice(in->markup, in->offset, in->markup.length);
}

static ht_string text_so_far(const reader *in) {
    return (ht_string){in->out->text.items ? in->out->text.items : "", in->out->text.count};
}

static uint32_t last_character(const reader *in) {
    return ht_character_before(text_so_far(in), in->out->text.count);
}

/* Moves past markup that is no text. */
static void drop(reader *in, size_t length) {
    in->pending.last_tag = (ht_range){(uint32_t)in->offset, (uint32_t)(in->offset + length)};
    in->offset += length;
}

/* Puts `text` in place of a range of the markup. What lies before it and has not been written is dropped. */
static void put(reader *in, ht_range source, const char *text) {
    ht_rewrite_replace(in->out, in->out->done, source.start, "");
    ht_rewrite_replace(in->out, source.start, source.end, text);
}

/* Whether two links or spans that touch are two things, as "Tesla" and "Apple" are, or one word in two styles. */
static bool siblings_are_apart(const reader *in, ht_string next) {
    ht_string text = text_so_far(in);
    ht_run left = ht_run_ending_at(text, text.length);
    ht_run right = ht_run_at(next, 0);
    bool drop_cap =
        ht_slice(text, in->pending.closed_text_start, text.length).length <= left.text.length && left.characters == 1;
    if (right.characters == 0 || drop_cap) {
        return ht_is_one_of(ht_character_at(next, 0), "#@") && !drop_cap;
    }
    if (left.characters == 0) { /* "U.S." and "China", against "IL-" and "2". */
        return ht_is_one_of(last_character(in), ".!?)") && right.first == HT_SHAPE_UPPER;
    }
    if ((in->pending.closed | in->pending.opened) & HT_ELEMENT_LINK) {
        return true;
    }
    if (ht_run_start(text, left) < in->pending.closed_text_start) { /* The style changed within this word before. */
        return false;
    }
    if (right.first == HT_SHAPE_DIGIT) { /* "BRCA" and "1" */
        return left.capitals < left.characters && right.characters > 2;
    }
    if (right.capitals > 0) {
        return right.characters > 1 || right.after == '.';
    }
    return left.capitals == 0 && left.characters >= SHORTEST_LISTED_WORD && right.characters >= SHORTEST_LISTED_WORD;
}

/* Writes what the pending tags mean, now that the text after them is known. */
static void resolve_boundary(reader *in, ht_string next) {
    const boundary *pending = &in->pending;
    uint32_t last = last_character(in);
    uint32_t first = ht_character_at(next, 0);
    if (pending->unknown_siblings || (pending->opened && siblings_are_apart(in, next))) {
        put(in, pending->last_tag, "\n\n");
    } else if (pending->parts_words && ht_is_alphanumeric(first) &&
               (ht_is_alphanumeric(last) || ht_is_one_of(last, ".,;:!?"))) {
        put(in, pending->last_tag, " ");
    }
    in->pending = (boundary){0};
}

static bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static void copy_text(reader *in, size_t end) {
    ht_rewrite_replace(in->out, in->out->done, in->offset, "");
    for (size_t offset = in->offset; offset < end && !in->keeps_lines; offset++) {
        if (!is_line_break(in->markup.data[offset])) {
            continue;
        }
        ht_rewrite_keep(in->out, offset);
        if (!in->joins_lines || last_character(in) != '-') {
            ht_rewrite_replace(in->out, offset, offset + 1, " ");
        }
    }
    ht_rewrite_keep(in->out, end);
    in->offset = end;
}

/* At least one byte, and on to the next that may start markup. */
static size_t text_end(const reader *in) {
    size_t end = in->offset + 1;
    for (; end < in->markup.length; end++) {
        char byte = in->markup.data[end];
        bool before_tag = end + 1 < in->markup.length && in->markup.data[end + 1] == '<';
        if (byte == '<' || byte == '&' || byte == ']' || ((byte == '[' || byte == '(') && before_tag)) {
            break;
        }
    }
    return end;
}

static void read_text(reader *in) {
    ht_open_element parent = ht_innermost_element(&in->open);
    size_t end = text_end(in);
    ht_range shown = ht_utf8_trim(in->markup, (ht_range){(uint32_t)in->offset, (uint32_t)end});
    bool blank = shown.start == shown.end;
    if (parent.hidden || (parent.in_math && blank)) {
        in->offset = end;
        return;
    }
    if (!parent.in_math || parent.traits || ht_equals(ht_local_name(parent.name), "mtext")) {
        shown = (ht_range){(uint32_t)in->offset, (uint32_t)end};
    }
    ht_string text = ht_slice(in->markup, shown.start, shown.end);
    /* Fields that stand on lines of their own are siblings too. */
    bool between_fields = blank && in->pending.closed_unknown && memchr(text.data, '\n', text.length);
    resolve_boundary(in, text);
    in->pending.closed_unknown = between_fields;
    in->offset = shown.start;
    copy_text(in, shown.end);
    in->offset = end;
}

static void read_reference(reader *in) {
    ht_reference reference = ht_read_reference(rest_of(in));
    if (reference.length == 0 || ht_innermost_element(&in->open).hidden) {
        read_text(in);
        return;
    }
    resolve_boundary(in, (ht_string){reference.text, strlen(reference.text)});
    bool flattens = !in->keeps_lines && is_line_break(reference.text[0]);
    put(in, (ht_range){(uint32_t)in->offset, (uint32_t)(in->offset + reference.length)},
        flattens ? " " : reference.text);
    in->offset += reference.length;
}

static bool is_skipped(const reader *in, const ht_tag *tag) {
    for (size_t i = 0; i < in->skip_count; i++) {
        if (ht_equals(tag->name, in->skip[i]) || ht_equals(ht_local_name(tag->name), in->skip[i])) {
            return true;
        }
    }
    return false;
}

/* Notes what a tag that is not hidden does to the text around it. `element` is the one that it closes, if any. */
static void mark_boundary(reader *in, const ht_tag *tag, ht_open_element element) {
    boundary *pending = &in->pending;
    bool closing = tag->kind == HT_TAG_CLOSING;
    unsigned sibling = tag->traits & (HT_ELEMENT_LINK | HT_ELEMENT_SPAN);
    if (tag->traits & HT_ELEMENT_BLOCK) {
        put(in, pending->last_tag, "\n\n");
        in->pending = (boundary){0};
        in->keeps_lines = tag->traits & HT_ELEMENT_PREFORMATTED && !closing;
    } else if (ht_innermost_element(&in->open).in_math) {
        pending->parts_words |= ht_equals(ht_local_name(tag->name), "mspace");
    } else if (!(tag->traits & HT_ELEMENT_INLINE)) {
        pending->parts_words = true;
        pending->unknown_siblings |= pending->closed_unknown && !closing;
        pending->closed_unknown |= closing;
    } else if (closing && sibling && element.name.data && element.text_start < in->out->text.count) {
        pending->closed |= sibling;
        pending->closed_text_start = element.text_start;
    } else if (!closing && pending->closed) {
        pending->opened |= sibling;
    }
}

static void read_opening_tag(reader *in, const ht_tag *tag) {
    ht_close_implied_elements(&in->open, tag);
    bool hides = ht_tag_hides(tag);
    bool skipped = is_skipped(in, tag);
    if (!ht_innermost_element(&in->open).hidden && !hides) {
        mark_boundary(in, tag, (ht_open_element){0});
        in->pending.parts_words |= skipped;
    }
    if (tag->traits & HT_ELEMENT_RAW && tag->kind == HT_TAG_OPENING) {
        in->offset += ht_find_closing_tag(rest_of(in), tag->name);
    }
    ht_open_element_for(&in->open, tag, hides || skipped, in->out->text.count);
}

static void read_closing_tag(reader *in, const ht_tag *tag) {
    ht_open_element element = ht_close_element(&in->open, tag);
    if (!element.hidden && !ht_innermost_element(&in->open).hidden && !(tag->traits & HT_ELEMENT_HIDDEN)) {
        mark_boundary(in, tag, element);
    }
}

static bool drop_citations(reader *in) {
    if (ht_innermost_element(&in->open).hidden) {
        return false;
    }
    size_t length = ht_citations_length(text_so_far(in), rest_of(in));
    if (length > 0) {
        drop(in, length);
        in->pending.parts_words = true;
    }
    return length > 0;
}

/* Feeds wrap HTML in CDATA, so its content is read as markup too. */
static void enter_cdata(reader *in) {
    ht_string rest = rest_of(in);
    if (!in->in_cdata) {
        const char *end = memmem(rest.data, rest.length, "]]>", strlen("]]>"));
        in->cdata_end = end ? (size_t)(end - in->markup.data) : in->markup.length;
    }
    in->in_cdata = true;
}

/* A comment or a script that is not closed within the CDATA shows that this is no HTML, but a listing of code. */
static ht_tag read_tag_in_cdata(reader *in) {
    if (in->cdata_is_text) {
        return (ht_tag){0};
    }
    ht_string rest = ht_slice(in->markup, in->offset, in->cdata_end);
    ht_tag tag = ht_read_tag(rest, &in->scan_budget);
    if (tag.kind == HT_TAG_COMMENT) {
        in->cdata_is_text = rest.data[tag.length - 1] != '>';
    } else if (tag.kind == HT_TAG_OPENING && tag.traits & HT_ELEMENT_RAW) {
        in->cdata_is_text = ht_find_closing_tag(rest, tag.name) == rest.length;
    }
    return in->cdata_is_text ? (ht_tag){0} : tag;
}

static void read_tag(reader *in) {
    bool in_cdata = in->in_cdata && in->offset < in->cdata_end;
    ht_tag tag = in_cdata ? read_tag_in_cdata(in) : ht_read_tag(rest_of(in), &in->scan_budget);
    if (tag.kind == HT_TAG_NONE) {
        read_text(in);
        return;
    }
    if (tag.kind == HT_TAG_OPENING && drop_citations(in)) {
        return;
    }
    drop(in, tag.length);
    if (tag.kind == HT_TAG_OPENING || tag.kind == HT_TAG_EMPTY) {
        read_opening_tag(in, &tag);
    } else if (tag.kind == HT_TAG_CLOSING) {
        read_closing_tag(in, &tag);
    } else if (tag.kind == HT_TAG_CDATA) {
        enter_cdata(in);
    }
}

static void read_next(reader *in) {
    char byte = in->markup.data[in->offset];
    if (byte == '<') {
        read_tag(in);
    } else if (byte == '&') {
        read_reference(in);
    } else if (in->in_cdata && ht_has_at(in->markup, in->offset, "]]>")) {
        in->in_cdata = in->cdata_is_text = false;
        drop(in, strlen("]]>"));
    } else if ((byte != '[' && byte != '(') || !drop_citations(in)) {
        read_text(in);
    }
}

void ht_read_markup(ht_rewrite *rewrite, const char *const *skip, size_t skip_count, bool joins_lines) {
    reader in = {.out = rewrite,
                 .markup = rewrite->source,
                 .scan_budget = SCAN_BUDGET_PER_BYTE * rewrite->source.length,
                 .skip = skip,
                 .skip_count = skip_count,
                 .joins_lines = joins_lines,
                 .keeps_lines = true};
    while (in.offset < in.markup.length && !rewrite->out_of_memory) {
        read_next(&in);
    }
    ht_rewrite_replace(rewrite, rewrite->done, in.markup.length, "");
}
