#include "engine/text/rewrite.h"

#include <stdlib.h>
#include <string.h>

static void append(ht_rewrite *rewrite, ht_string text, size_t end, bool copied) {
    ht_segment segment = {(uint32_t)rewrite->text.count, {(uint32_t)rewrite->done, (uint32_t)end}, copied};
    rewrite->done = end;
    if (text.length == 0 || rewrite->out_of_memory) {
        return;
    }
    if (!ht_array_reserve(&rewrite->text, text.length) || !ht_array_reserve(&rewrite->segments, 1)) {
        rewrite->out_of_memory = true;
        return;
    }
    memcpy(rewrite->text.items + rewrite->text.count, text.data, text.length);
    rewrite->text.count += text.length;

    ht_segment *next = &rewrite->segments.items[rewrite->segments.count];
    if (copied && rewrite->segments.count > 0 && next[-1].copied && next[-1].source.end == segment.source.start) {
        next[-1].source.end = segment.source.end;
    } else {
        *next = segment;
        rewrite->segments.count++;
    }
}

void ht_rewrite_keep(ht_rewrite *rewrite, size_t end) {
    append(rewrite, (ht_string){rewrite->source.data + rewrite->done, end - rewrite->done}, end, true);
}

void ht_rewrite_replace(ht_rewrite *rewrite, size_t start, size_t end, const char *replacement) {
    ht_rewrite_keep(rewrite, start);
    append(rewrite, (ht_string){replacement, strlen(replacement)}, end, false);
}

static bool is_unchanged(const ht_rewrite *rewrite) {
    return rewrite->done == 0;
}

bool ht_rewrite_finish(ht_rewrite *rewrite) {
    if (!is_unchanged(rewrite)) {
        ht_rewrite_keep(rewrite, rewrite->source.length);
    }
    return !rewrite->out_of_memory;
}

void ht_rewrite_destroy(ht_rewrite *rewrite) {
    free(rewrite->text.items);
    free(rewrite->segments.items);
}

ht_string ht_rewrite_text(const ht_rewrite *rewrite) {
    if (is_unchanged(rewrite)) {
        return rewrite->source;
    }
    return (ht_string){rewrite->text.items ? rewrite->text.items : "", rewrite->text.count};
}

static ht_range source_of_byte(const ht_rewrite *rewrite, uint32_t offset) {
    const ht_segment *found = rewrite->segments.items;
    for (size_t left = rewrite->segments.count; left > 1; left -= left / 2) {
        found += found[left / 2].start <= offset ? left / 2 : 0;
    }
    if (!found->copied) {
        return found->source;
    }
    uint32_t source = found->source.start + (offset - found->start);
    return (ht_range){source, source + 1};
}

ht_range ht_rewrite_source(const ht_rewrite *rewrite, ht_range range) {
    if (is_unchanged(rewrite)) {
        return range;
    }
    return (ht_range){source_of_byte(rewrite, range.start).start, source_of_byte(rewrite, range.end - 1).end};
}
