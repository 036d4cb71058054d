#include "engine/text/plain.h"

#include "engine/text/clean.h"
#include "engine/text/escaped.h"
#include "engine/text/markup.h"
#include "engine/text/urls.h"

#include <stdlib.h>

/* Each step rewrites the text of the one before. One that does not apply makes no edit, and costs nothing. */
typedef enum { STEP_UNESCAPE, STEP_MARKUP, STEP_CLEAN, STEP_COUNT } step;

typedef struct {
    ht_rewrite steps[STEP_COUNT];
    HT_ARRAY(ht_range) urls;
} findings;

struct ht_plain {
    ht_string text;
    findings *found; /* NULL without edits or addresses, because a record may have a million short fields. */
};

/* All empty fields share it, and nobody writes to it. */
static ht_plain empty = {.text = {"", 0}};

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

static bool read_field(findings *found, ht_string text, const ht_plain_options *options) {
    for (step which = 0; which < STEP_COUNT; which++) {
        found->steps[which].source = text;
        if (!run_step(&found->steps[which], which, options)) {
            return false;
        }
        text = ht_rewrite_text(&found->steps[which]);
    }
    ht_range url;
    for (size_t cursor = 0; ht_next_url(text, &cursor, &url);) {
        if (!ht_array_push(&found->urls, url)) {
            return false;
        }
    }
    return true;
}

static void destroy_findings(findings *found) {
    for (step which = 0; which < STEP_COUNT; which++) {
        ht_rewrite_destroy(&found->steps[which]);
    }
    free(found->urls.items);
}

ht_plain *ht_plain_new(ht_string field, ht_plain_options options) {
    if (field.length == 0) {
        return &empty;
    }
    findings found = {0};
    ht_plain *plain = calloc(1, sizeof *plain);
    if (!plain || !read_field(&found, field, &options)) {
        goto failed;
    }
    plain->text = ht_rewrite_text(&found.steps[STEP_COUNT - 1]);
    if (plain->text.data == field.data && plain->text.length == field.length && found.urls.count == 0) {
        destroy_findings(&found);
        return plain;
    }
    plain->found = malloc(sizeof found);
    if (!plain->found) {
        goto failed;
    }
    *plain->found = found;
    return plain;

failed:
    destroy_findings(&found);
    free(plain);
    return NULL;
}

void ht_plain_free(ht_plain *plain) {
    if (!plain || plain == &empty) {
        return;
    }
    if (plain->found) {
        destroy_findings(plain->found);
        free(plain->found);
    }
    free(plain);
}

ht_string ht_plain_text(const ht_plain *plain) {
    return plain->text;
}

ht_range ht_plain_source(const ht_plain *plain, ht_range range) {
    for (size_t left = STEP_COUNT; plain->found && left > 0; left--) {
        range = ht_rewrite_source(&plain->found->steps[left - 1], range);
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
    const findings *found = plain->found;
    return found && found->urls.count > 0 &&
           bsearch(&range, found->urls.items, found->urls.count, sizeof range, compare_ranges) != NULL;
}
