#include "engine/link/rules/rules.h"

#include <stdio.h>

/* Whether a list's next item starts at this word, which is then no "and". */
static bool starts_item(const ht_name *name, size_t word) {
    const ht_name_word *before = &name->words[word - 1];
    ht_string gap = {name->text.data + before->source.end, name->words[word].source.start - before->source.end};
    if (ht_word_in(name->words[word].folded, " and or ")) {
        return false;
    }
    return ht_word_in(before->folded, " and or ") || memchr(gap.data, '/', gap.length) ||
           memmem(gap.data, gap.length, ", ", 2);
}

typedef struct {
    ht_range items[HT_NAME_MAX_WORDS]; /* In words. */
    size_t count;
} list;

static void read_list(const ht_name *name, list *out) {
    out->count = 0;
    for (uint32_t start = 0, next = 1; next <= name->count; next++) {
        if (next < name->count && !starts_item(name, next)) {
            continue;
        }
        uint32_t end = next;
        while (end - start > 1 && ht_word_in(name->words[end - 1].folded, " and or ")) {
            end--;
        }
        out->items[out->count++] = (ht_range){start, end};
        start = next;
    }
}

static bool match_joined(ht_search *search, const ht_name *name, ht_range first, ht_range second) {
    ht_string before = ht_name_slice(name, first.start, first.end),
              after = ht_name_slice(name, second.start, second.end);
    char whole[2 * HT_NAME_MAX_BYTES];
    if (before.length + after.length + 1 >= sizeof whole) {
        return false;
    }
    snprintf(whole, sizeof whole, "%.*s %.*s", (int)before.length, before.data, (int)after.length, after.data);
    return ht_search_spellings(search, ht_string_of(whole));
}

/* An item may share the first item's beginning, as in "TGF-beta1 and -beta2", or the last one's end, as in "breast and
 * lung cancer". */
static bool match_item(ht_search *search, const ht_name *name, const list *all, size_t number) {
    ht_range item = all->items[number], first = all->items[0], last = all->items[all->count - 1];
    uint32_t words = item.end - item.start;
    if (words < first.end && match_joined(search, name, (ht_range){0, first.end - words}, item)) {
        return true;
    }
    for (uint32_t shared = last.start + 1; number + 1 < all->count && shared < last.end; shared++) {
        if (match_joined(search, name, item, (ht_range){shared, last.end})) {
            return true;
        }
    }
    ht_string text = ht_name_slice(name, item.start, item.end);
    return text.length > 2 && ht_search_spellings(search, text);
}

bool ht_match_list(ht_search *search, const ht_name *name) {
    list all;
    read_list(name, &all);
    for (size_t i = 0; all.count > 1 && i < all.count; i++) {
        ht_search part = *search;
        part.first = search->found->count;
        part.part = (unsigned)i;
        bool found = match_item(&part, name, &all, i);
        search->out_of_memory |= part.out_of_memory;
        /* The slash or the "and" may be part of one name. A gene that is not the first may just be unlisted. */
        if (!found && (i == 0 || search->family != HT_FAMILY_GENE)) {
            search->found->count = search->first;
            return false;
        }
    }
    return ht_search_has_found(search);
}
