/* One pass and no tree: a tag matters only for whether it parts the text around it, so tags that are never closed or
 * closed out of order do no harm. An HTML parser would also not say which bytes each character came from. */
#include "engine/text/markup.h"

#include "engine/base/array.h"
#include "engine/text/references.h"
#include "engine/text/tags.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLE_BYTES = 4096, PATIENCE_PER_BYTE = 4 };

/* Plain text from `start` to the next stretch. */
typedef struct {
    uint32_t start;
    ht_range source;
    bool copied; /* Byte for byte. Otherwise each of its bytes stands for the whole source. */
} stretch;

struct ht_plain {
    HT_ARRAY(char) text;
    HT_ARRAY(stretch) stretches;
};

typedef struct {
    ht_plain *plain;
    ht_string markup;
    size_t offset, patience;
    /* Until the first block tag, line breaks are all the structure that a text has. */
    bool keeps_lines;
    bool in_cdata;
} reader;

static ht_string rest_of(const reader *in) {
    return (ht_string){in->markup.data + in->offset, in->markup.length - in->offset};
}

/* Adds `text` in place of the next `length` bytes of markup. */
static bool emit(reader *in, ht_string text, size_t length, bool copied) {
    ht_plain *plain = in->plain;
    ht_range source = {(uint32_t)in->offset, (uint32_t)(in->offset + length)};
    in->offset += length;
    if (!ht_array_reserve(&plain->text, text.length)) {
        return false;
    }
    stretch *all = plain->stretches.items;
    size_t count = plain->stretches.count;
    if (copied && count > 0 && all[count - 1].copied && all[count - 1].source.end == source.start) {
        all[count - 1].source.end = source.end;
    } else if (!ht_array_push(&plain->stretches, (stretch){(uint32_t)plain->text.count, source, copied})) {
        return false;
    }
    char *out = plain->text.items + plain->text.count;
    bool flatten = !in->keeps_lines;
    for (size_t i = 0; i < text.length; i++) {
        out[i] = (char)(flatten && (text.data[i] == '\n' || text.data[i] == '\r') ? ' ' : text.data[i]);
    }
    plain->text.count += text.length;
    return true;
}

/* At least one byte, and on to the next that may start markup. */
static bool read_text(reader *in) {
    ht_string rest = rest_of(in);
    size_t length = 1;
    while (length < rest.length && rest.data[length] != '<' && rest.data[length] != '&' && rest.data[length] != ']') {
        length++;
    }
    return emit(in, (ht_string){rest.data, length}, length, true);
}

static bool read_reference(reader *in) {
    ht_reference reference = ht_read_reference(rest_of(in));
    if (reference.length == 0) {
        return read_text(in);
    }
    char text[2 * HT_UTF8_MAX_BYTES];
    size_t length = ht_utf8_put(reference.codes[0], text);
    length += reference.codes[1] ? ht_utf8_put(reference.codes[1], text + length) : 0;
    return emit(in, (ht_string){text, length}, reference.length, false);
}

static bool ends_in_word(const ht_plain *plain) {
    char last = (char)(plain->text.count ? plain->text.items[plain->text.count - 1] : ' ');
    return (last >= '0' && last <= '9') || (last >= 'a' && last <= 'z') || (last >= 'A' && last <= 'Z');
}

static bool read_tag(reader *in) {
    ht_tag tag = ht_read_tag(rest_of(in), &in->patience);
    if (tag.kind == HT_TAG_NONE) {
        return read_text(in);
    }
    if (tag.kind == HT_TAG_BLOCK || tag.kind == HT_TAG_PREFORMATTED) {
        in->keeps_lines = true;
        bool emitted = emit(in, (ht_string){"\n\n", 2}, tag.length, false);
        in->keeps_lines = tag.kind == HT_TAG_PREFORMATTED && !tag.closing;
        return emitted;
    }
    if (tag.kind == HT_TAG_CITATION && ends_in_word(in->plain)) {
        return emit(in, (ht_string){" ", 1}, tag.length, false);
    }
    /* Feeds wrap HTML in CDATA, so its content is read as markup too. */
    in->in_cdata |= tag.kind == HT_TAG_CDATA;
    in->offset += tag.length;
    return true;
}

static bool read_next(reader *in) {
    ht_string rest = rest_of(in);
    if (in->in_cdata && rest.length >= 3 && memcmp(rest.data, "]]>", 3) == 0) {
        in->in_cdata = false;
        in->offset += 3;
        return true;
    }
    return rest.data[0] == '<' ? read_tag(in) : rest.data[0] == '&' ? read_reference(in) : read_text(in);
}

ht_plain *ht_plain_new(ht_string markup) {
    ht_plain *plain = calloc(1, sizeof *plain);
    reader in = {.plain = plain, .markup = markup, .patience = PATIENCE_PER_BYTE * markup.length, .keeps_lines = true};
    bool going = plain && ht_array_reserve(&plain->text, markup.length + 1);
    while (going && in.offset < markup.length) {
        going = read_next(&in);
    }
    if (!going) {
        ht_plain_free(plain);
        return NULL;
    }
    return plain;
}

void ht_plain_free(ht_plain *plain) {
    if (plain) {
        free(plain->text.items);
        free(plain->stretches.items);
        free(plain);
    }
}

ht_string ht_plain_text(const ht_plain *plain) {
    return (ht_string){plain->text.items, plain->text.count};
}

static ht_range source_of_byte(const ht_plain *plain, uint32_t offset) {
    const stretch *found = plain->stretches.items;
    for (size_t left = plain->stretches.count; left > 1; left -= left / 2) {
        found += found[left / 2].start <= offset ? left / 2 : 0;
    }
    uint32_t source = found->source.start + (offset - found->start);
    return found->copied ? (ht_range){source, source + 1} : found->source;
}

ht_range ht_plain_source(const ht_plain *plain, ht_range range) {
    return (ht_range){source_of_byte(plain, range.start).start, source_of_byte(plain, range.end - 1).end};
}

/* Evidence that prose does not give by accident, as it does with "a <b and c> d" or "R&D". */
bool ht_looks_like_markup(ht_string text) {
    size_t length = text.length < SAMPLE_BYTES ? text.length : SAMPLE_BYTES;
    size_t patience = length;
    for (size_t offset = 0; offset < length; offset++) {
        ht_string rest = {text.data + offset, length - offset};
        if (rest.data[0] == '<') {
            ht_tag tag = ht_read_tag(rest, &patience);
            if (tag.kind != HT_TAG_NONE && (tag.closing || tag.kind != HT_TAG_INLINE || rest.data[1] == '!' ||
                                            rest.data[1] == '?' || memmem(rest.data, tag.length, "=\"", 2))) {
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
