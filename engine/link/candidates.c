#include "engine/link/candidates.h"

#include <math.h>

enum { MAX_CANDIDATES = 48 };

/* Scores closer than this are equal. */
#define TIE 0.001F

/* How an id was used in the training corpora outweighs how a vocabulary lists it. But where they differ on a
 * chemical, the corpus is mostly wrong. */
#define ALIAS_BONUS 2.4F
#define CHEMICAL_ALIAS_BONUS (-2.4F)

/* An id that the training corpora have under any name is one that people write about. */
#define KNOWN_ID_BONUS 1.0F

static void add_entry(ht_search *search, ht_link_candidate candidate) {
    ht_link_candidates *found = search->found;
    ht_link_candidate *weakest = NULL;
    for (size_t i = search->first; i < found->count; i++) {
        ht_link_candidate *known = &found->items[i];
        if (strcmp(known->id, candidate.id) == 0) {
            if (candidate.score > known->score) {
                *known = candidate;
            }
            known->score += search->repeat_bonus;
            return;
        }
        if (!weakest || known->score < weakest->score) {
            weakest = known;
        }
    }
    if (found->count - search->first < MAX_CANDIDATES) {
        search->out_of_memory |= !ht_array_push(found, candidate);
    } else if (weakest && candidate.score > weakest->score) {
        *weakest = candidate;
    }
}

bool ht_search_add_id(ht_search *search, ht_string id, const char *matched, const char *method, float score) {
    bool any = false;
    for (size_t i = 0; i < search->dictionary->count; i++) {
        const ht_index *index = &search->dictionary->indexes[i];
        ht_key_search entries = ht_index_search(index, HT_KEY_ID, ht_hash_string(id));
        uint32_t number;
        while (ht_key_search_next(&entries, &number)) {
            ht_index_entry entry = ht_index_entry_at(index, number);
            const char *type = ht_index_string(index, entry.type), *own_id = ht_index_string(index, entry.id);
            if (own_id[0] && (ht_type_links(type, search->type) || strcmp(type, HT_TYPE_OTHER) == 0)) {
                add_entry(search, (ht_link_candidate){index, number, own_id, matched, method, score + entry.weight, 0,
                                                      search->part, false});
                any = true;
            }
        }
    }
    return any;
}

/* A row of the aliases has the ids of one mention, with "|" between them. */
static void add_alias(ht_search *search, ht_string ids, const char *matched, const char *method, float score) {
    for (size_t start = 0; start < ids.length;) {
        size_t length = strcspn(ids.data + start, "|");
        ht_search_add_id(search, (ht_string){ids.data + start, length}, matched, method, score);
        start += length + 1;
    }
}

static float preferred_score(ht_family family) {
    switch (family) {
    case HT_FAMILY_PLACE:
        return 0;
    case HT_FAMILY_GENE: /* An official symbol is often an old name of another gene. */
        return 2.5F;
    case HT_FAMILY_CHEMICAL: /* Ketamine is itself, even beside an isomer that lists the name too. */
        return 4.0F;
    default:
        return 1.0F;
    }
}

static float rank_score(ht_family family, ht_name_rank rank) {
    if (rank == HT_RANK_PREFERRED) {
        return preferred_score(family);
    }
    if (rank == HT_RANK_SYNONYM) {
        return 0;
    }
    return family == HT_FAMILY_PLACE ? -3.0F : -1.0F;
}

void ht_search_add(ht_search *search, const ht_index *index, uint32_t name, const char *method, float score) {
    ht_index_name row = ht_index_name_at(index, name);
    ht_index_entry entry = ht_index_entry_at(index, row.entry);
    const char *id = ht_index_string(index, entry.id), *matched = ht_index_string(index, row.text);
    if (!id[0] || !ht_type_links(ht_index_string(index, entry.type), search->type)) {
        return;
    }
    if (index == search->aliases) {
        score += search->family == HT_FAMILY_CHEMICAL ? CHEMICAL_ALIAS_BONUS : ALIAS_BONUS;
        add_alias(search, ht_string_of(id), matched, method, score + KNOWN_ID_BONUS);
        return;
    }
    score += entry.weight + rank_score(search->family, row.rank);
    if (search->aliases && ht_index_has_id(search->aliases, ht_string_of(id))) {
        score += KNOWN_ID_BONUS;
    }
    add_entry(search, (ht_link_candidate){index, row.entry, id, matched, method, score, 0, search->part, false});
}

bool ht_same_vocabulary(const char *id, const char *other) {
    size_t length = strcspn(id, ":");
    if (!id[length]) {
        return !strchr(other, ':');
    }
    return strncmp(id, other, length + 1) == 0;
}

void ht_choose_candidates(ht_link_candidate *candidates, size_t count, bool all_ties) {
    for (size_t i = 0; i < count; i++) {
        float rival = -INFINITY;
        for (size_t j = 0; j < count; j++) {
            /* The ids of one alias, such as "breast and ovarian cancer", are no rivals. */
            if (candidates[j].matched != candidates[i].matched && candidates[j].part == candidates[i].part &&
                ht_same_vocabulary(candidates[i].id, candidates[j].id)) {
                rival = fmaxf(rival, candidates[j].score + candidates[j].context);
            }
        }
        candidates[i].chosen = candidates[i].score + candidates[i].context > rival + (all_ties ? -TIE : TIE);
    }
}
