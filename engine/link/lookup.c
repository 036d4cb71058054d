/* What one name links to, and why. */
#include "engine/base/error.h"
#include "engine/link/linker.h"
#include "engine/link/variants.h"

#include <stdlib.h>

struct ht_lookup {
    HT_ARRAY(ht_match) matches;
    ht_variant_id variant;
};

static int by_falling_score(const void *a, const void *b) {
    const ht_match *x = a, *y = b;
    if (x->chosen != y->chosen) {
        return x->chosen ? -1 : 1;
    }
    if (x->score != y->score) {
        return x->score > y->score ? -1 : 1;
    }
    return strcmp(x->id, y->id);
}

static bool add_match(ht_lookup *lookup, const ht_link_candidate *candidate, bool watched) {
    ht_index_entry entry = ht_index_entry_at(candidate->index, candidate->entry);
    ht_match match = {.id = candidate->id,
                      .name = ht_index_string(candidate->index, entry.name),
                      .type = ht_index_string(candidate->index, entry.type),
                      .matched = candidate->matched,
                      .method = candidate->method,
                      .score = candidate->score,
                      .chosen = candidate->chosen,
                      .watched = watched};
    /* An entry without a type comes up for each type that is tried. */
    for (size_t i = 0; i < lookup->matches.count; i++) {
        ht_match *known = &lookup->matches.items[i];
        if (known->id == match.id && known->watched == watched) {
            if (by_falling_score(&match, known) < 0) {
                *known = match;
            }
            return true;
        }
    }
    return ht_array_push(&lookup->matches, match);
}

static bool try_type(ht_lookup *lookup, const ht_linker *linker, ht_string name, const char *type) {
    ht_link_candidates found = {0};
    bool ok = true;
    for (int watch_list = 0; ok && watch_list < 2; watch_list++) {
        found.count = 0;
        ok = ht_linker_search(linker, watch_list, type, (ht_query){.name = name}, &found);
        ht_choose_candidates(found.items, found.count, watch_list);
        for (size_t i = 0; ok && i < found.count; i++) {
            ok = add_match(lookup, &found.items[i], watch_list);
        }
    }
    free(found.items);
    return ok;
}

static bool try_types_of(ht_lookup *lookup, const ht_linker *linker, ht_string name, const ht_dictionary *dictionary) {
    for (size_t i = 0; dictionary && i < dictionary->types.count; i++) {
        if (!try_type(lookup, linker, name, dictionary->types.items[i])) {
            return false;
        }
    }
    return true;
}

static bool find_matches(ht_lookup *lookup, const ht_linker *linker, ht_string name, const char *type) {
    if ((!type || ht_family_of(type) == HT_FAMILY_VARIANT) && ht_variant_normalize(name, &lookup->variant)) {
        const char *id = lookup->variant.text;
        ht_match match = {
            .id = id, .name = id, .type = "variant", .matched = id, .method = "normal form", .chosen = true};
        if (!ht_array_push(&lookup->matches, match)) {
            return false;
        }
    }
    if (type) {
        return try_type(lookup, linker, name, type);
    }
    const ht_dictionary *const dictionaries[] = {linker->dictionary, linker->watched, linker->aliases};
    for (size_t i = 0; i < sizeof dictionaries / sizeof *dictionaries; i++) {
        if (!try_types_of(lookup, linker, name, dictionaries[i])) {
            return false;
        }
    }
    return true;
}

ht_lookup *ht_linker_lookup(const ht_linker *linker, ht_string name, const char *type, ht_error *error) {
    if (name.length > UINT32_MAX || ht_utf8_check(name) != name.length) {
        ht_set_error(error, HT_ERROR_ENCODING, "the name is not UTF-8");
        return NULL;
    }
    ht_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup || !find_matches(lookup, linker, name, type)) {
        ht_lookup_free(lookup);
        ht_set_no_memory(error);
        return NULL;
    }
    if (lookup->matches.count > 0) {
        qsort(lookup->matches.items, lookup->matches.count, sizeof *lookup->matches.items, by_falling_score);
    }
    return lookup;
}

void ht_lookup_free(ht_lookup *lookup) {
    if (lookup) {
        free(lookup->matches.items);
        free(lookup);
    }
}

const ht_match *ht_lookup_match(const ht_lookup *lookup, size_t index) {
    return index < lookup->matches.count ? &lookup->matches.items[index] : NULL;
}
