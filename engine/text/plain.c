#include "engine/text/plain.h"

#include "engine/text/clean.h"
#include "engine/text/escaped.h"
#include "engine/text/markup.h"
#include "engine/text/urls.h"

#include <stdlib.h>

/* Each step rewrites the text of the one before. One that does not apply makes no edit, and costs nothing. */
typedef enum { STEP_UNESCAPE, STEP_MARKUP, STEP_CLEAN, STEP_COUNT } step;

struct ht_plain {
    ht_rewrite steps[STEP_COUNT];
    HT_ARRAY(ht_range) urls;
};

static bool run_step(ht_rewrite *rewrite, step which, const ht_plain_options *options) {
    if (which == STEP_UNESCAPE && options->markup == HT_MARKUP_ESCAPED_HTML) {
        ht_unescape_markup(rewrite);
    } else if (which == STEP_MARKUP && options->markup != HT_MARKUP_NONE) {
        ht_read_markup(rewrite, options->skip, options->skip_count, options->joins_lines);
    } else if (which == STEP_CLEAN) {
        ht_clean(rewrite, options->joins_lines);
    }
    return ht_rewrite_finish(rewrite);
}

static bool read_field(ht_plain *plain, ht_string text, const ht_plain_options *options) {
    for (step which = 0; which < STEP_COUNT; which++) {
        plain->steps[which].source = text;
        if (!run_step(&plain->steps[which], which, options)) {
            return false;
        }
        text = ht_rewrite_text(&plain->steps[which]);
    }
    ht_range url;
    for (size_t cursor = 0; ht_next_url(text, &cursor, &url);) {
        if (!ht_array_push(&plain->urls, url)) {
            return false;
        }
    }
    return true;
}

ht_plain *ht_plain_new(ht_string field, ht_plain_options options) {
    ht_plain *plain = calloc(1, sizeof *plain);
    if (plain && !read_field(plain, field, &options)) {
        ht_plain_free(plain);
        return NULL;
    }
    return plain;
}

void ht_plain_free(ht_plain *plain) {
    if (!plain) {
        return;
    }
    for (step which = 0; which < STEP_COUNT; which++) {
        ht_rewrite_destroy(&plain->steps[which]);
    }
    free(plain->urls.items);
    free(plain);
}

ht_string ht_plain_text(const ht_plain *plain) {
    return ht_rewrite_text(&plain->steps[STEP_COUNT - 1]);
}

ht_range ht_plain_source(const ht_plain *plain, ht_range range) {
    for (size_t left = STEP_COUNT; left > 0; left--) {
        range = ht_rewrite_source(&plain->steps[left - 1], range);
    }
    return range;
}

uint32_t ht_plain_offset(const ht_plain *plain, uint32_t source) {
    uint32_t low = 0;
    uint32_t high = (uint32_t)ht_plain_text(plain).length;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ht_plain_source(plain, (ht_range){middle, middle + 1}).start < source) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static int compare_ranges(const void *first, const void *second) {
    const ht_range *a = first;
    const ht_range *b = second;
    return (a->start >= b->end) - (a->end <= b->start);
}

bool ht_plain_touches_url(const ht_plain *plain, ht_range range) {
    return plain->urls.count > 0 &&
           bsearch(&range, plain->urls.items, plain->urls.count, sizeof range, compare_ranges) != NULL;
}
