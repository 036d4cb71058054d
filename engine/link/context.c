#include "engine/link/context.h"

#include "engine/link/species.h"

#include <math.h>
#include <stdlib.h>

/* What a candidate gains, on the scale of the logarithm of a population. Chosen on LGL, and on the training splits of
 * GNormPlus and NLM-Gene. */
#define NAMED_OTHERWISE 3.0F   /* Another name in the record may stand for it too. */
#define IN_QUALIFIER 12.0F     /* "Paris, Texas" */
#define IN_NAMED_REGION 6.0F   /* The record names its region, */
#define IN_SHARED_REGION 3.0F  /* or another place in that region. */
#define IN_COUNTRY 3.5F        /* The same for its country. */
#define HOLDS_PLACE 5.0F       /* The record names a place within it. */
#define OF_NAMED_SPECIES 16.0F /* "mouse Brca1" */
#define OF_MAIN_SPECIES 8.0F   /* The record names no species more often than the gene's. */

/* A town below this score is no answer if the region after its name is not its own. */
#define WELL_KNOWN 13.0F

/* A region gives way to a town of its name within it, unless the town scores this much lower. */
#define TOWN_MARGIN 1.5F

/* Below this, a match is mostly some village's other name. It holds only for places with a population. */
#define LEAST_PLACE_SCORE 9.0F

enum { ROUNDS = 2, MAX_DEPTH = 3 };

/* What the record's forms say about an entry. */
typedef enum { IS_CANDIDATE, IS_BEST, HOLDS_BEST } evidence;

/* The map of evidence gives the id of the name that it comes from, or this if it comes from several. */
#define SEVERAL (HT_NONE - 1)

static uint64_t evidence_key(const ht_index *index, uint32_t entry, evidence kind) {
    return ht_hash_pair(ht_hash_pair((uintptr_t)index, entry), kind);
}

/* Forms that differ only in their qualifiers or endings share an id, and so are no evidence for each other. The shift
 * keeps it below SEVERAL. */
static uint32_t name_id_of(const ht_form *form) {
    return (uint32_t)form->base >> 1U;
}

static bool add_evidence(ht_map *map, const ht_form *form, uint64_t key) {
    uint32_t *name_id = ht_map_at(map, key);
    if (!name_id) {
        return false;
    }
    *name_id = *name_id == HT_NONE || *name_id == name_id_of(form) ? name_id_of(form) : SEVERAL;
    return true;
}

static bool has_evidence(const ht_map *map, const ht_form *form, uint64_t key) {
    uint32_t name_id = ht_map_get(map, key);
    return name_id != HT_NONE && name_id != name_id_of(form);
}

/* The entries that a candidate lies in, the nearest first. Returns how many. */
static size_t find_ancestors(const ht_link_candidate *candidate, uint32_t ancestors[MAX_DEPTH]) {
    size_t count = 0;
    uint32_t entry = ht_index_entry_at(candidate->index, candidate->entry).parent;
    for (; entry != HT_NONE && count < MAX_DEPTH; entry = ht_index_entry_at(candidate->index, entry).parent) {
        ancestors[count++] = entry;
    }
    return count;
}

static bool lies_in(const ht_link_candidate *inner, const ht_link_candidate *outer) {
    uint32_t ancestors[MAX_DEPTH];
    for (size_t i = find_ancestors(inner, ancestors); i-- > 0;) {
        if (inner->index == outer->index && ancestors[i] == outer->entry) {
            return true;
        }
    }
    return false;
}

static ht_link_candidate *best_of(const ht_record_forms *record, const ht_form *form) {
    ht_link_candidate *best = NULL;
    for (size_t i = form->candidates.start; i < form->candidates.end; i++) {
        ht_link_candidate *candidate = &record->candidates.items[i];
        if (!best || candidate->score + candidate->context > best->score + best->context) {
            best = candidate;
        }
    }
    return best;
}

static bool gather_evidence(const ht_record_forms *record, const ht_form *form, ht_map *map) {
    if (form->family != HT_FAMILY_PLACE) {
        for (size_t i = form->candidates.start; i < form->candidates.end; i++) {
            const ht_link_candidate *candidate = &record->candidates.items[i];
            if (!add_evidence(map, form, evidence_key(candidate->index, candidate->entry, IS_CANDIDATE))) {
                return false;
            }
        }
        return true;
    }
    const ht_link_candidate *best = best_of(record, form);
    if (!best) {
        return true;
    }
    uint32_t ancestors[MAX_DEPTH];
    for (size_t i = find_ancestors(best, ancestors); i-- > 0;) {
        if (!add_evidence(map, form, evidence_key(best->index, ancestors[i], HOLDS_BEST))) {
            return false;
        }
    }
    /* "Paris, Texas" says which Paris the record's other mentions of the name mean. */
    if (form->qualifier != HT_NONE && best->context >= IN_QUALIFIER &&
        !add_evidence(map, &record->forms.items[form->qualifier],
                      evidence_key(best->index, best->entry, IS_CANDIDATE))) {
        return false;
    }
    return add_evidence(map, form, evidence_key(best->index, best->entry, IS_BEST));
}

static bool lies_in_qualifier(const ht_record_forms *record, const ht_form *form, const ht_link_candidate *candidate) {
    if (form->qualifier == HT_NONE) {
        return false;
    }
    ht_range outer = record->forms.items[form->qualifier].candidates;
    for (size_t i = outer.start; i < outer.end; i++) {
        if (lies_in(candidate, &record->candidates.items[i])) {
            return true;
        }
    }
    return false;
}

static float place_context(const ht_map *map, const ht_form *form, const ht_link_candidate *candidate) {
    const ht_index *index = candidate->index;
    uint32_t ancestors[MAX_DEPTH];
    size_t count = find_ancestors(candidate, ancestors);
    float context = 0;
    for (size_t i = 0; i < count; i++) {
        bool named = has_evidence(map, form, evidence_key(index, ancestors[i], IS_BEST));
        bool shared = has_evidence(map, form, evidence_key(index, ancestors[i], HOLDS_BEST));
        if (i + 1 == count) {
            context += named || shared ? IN_COUNTRY : 0;
        } else if (named || shared) {
            context += named ? IN_NAMED_REGION : IN_SHARED_REGION;
        }
    }
    if (has_evidence(map, form, evidence_key(index, candidate->entry, HOLDS_BEST))) {
        context += HOLDS_PLACE;
    }
    return context;
}

/* Moscow is the city, and not the region around it. */
static bool is_named_after_town(const ht_record_forms *record, const ht_form *form, const ht_link_candidate *region) {
    if (form->family != HT_FAMILY_PLACE || ht_index_entry_at(region->index, region->entry).parent == HT_NONE) {
        return false;
    }
    for (size_t i = form->candidates.start; i < form->candidates.end; i++) {
        const ht_link_candidate *town = &record->candidates.items[i];
        if (town->score > region->score - TOWN_MARGIN && lies_in(town, region)) {
            return true;
        }
    }
    return false;
}

static void score_context(ht_record_forms *record, const ht_form *form, const ht_map *map) {
    for (size_t i = form->candidates.start; i < form->candidates.end; i++) {
        ht_link_candidate *candidate = &record->candidates.items[i];
        candidate->context = form->family == HT_FAMILY_PLACE ? place_context(map, form, candidate) : 0;
        if (has_evidence(map, form, evidence_key(candidate->index, candidate->entry, IS_CANDIDATE))) {
            candidate->context += NAMED_OTHERWISE;
        }
        if (is_named_after_town(record, form, candidate)) {
            candidate->context = -TOWN_MARGIN;
        }
        if (lies_in_qualifier(record, form, candidate)) {
            candidate->context += IN_QUALIFIER;
        }
    }
}

/* "Springfield, Vermont" is not another Springfield just because the dictionary lacks it. */
static bool is_doubtful(const ht_record_forms *record, const ht_form *form) {
    const ht_link_candidate *best = best_of(record, form);
    if (best && form->family == HT_FAMILY_PLACE && ht_index_entry_at(best->index, best->entry).weight > 0 &&
        best->score + best->context < LEAST_PLACE_SCORE) {
        return true;
    }
    if (!best || form->qualifier == HT_NONE || best->score >= WELL_KNOWN || lies_in_qualifier(record, form, best)) {
        return false;
    }
    const ht_link_candidate *outer = best_of(record, &record->forms.items[form->qualifier]);
    uint32_t ancestors[MAX_DEPTH];
    return outer && find_ancestors(outer, ancestors) < find_ancestors(best, ancestors);
}

/* A watched id is dropped if the dictionary has it as a candidate too, and did not choose it. */
static void choose_watched(ht_record_forms *record, const ht_form *form) {
    ht_link_candidate *candidates = record->candidates.items;
    ht_choose_candidates(candidates + form->watched.start, form->watched.end - form->watched.start, true);
    for (size_t i = form->watched.start; i < form->watched.end; i++) {
        for (size_t j = form->candidates.start; j < form->candidates.end; j++) {
            if (strcmp(candidates[i].id, candidates[j].id) == 0 && !candidates[j].chosen) {
                candidates[i].chosen = false;
            }
        }
    }
}

static uint32_t taxon_of(const ht_link_candidate *candidate) {
    return ht_index_entry_at(candidate->index, candidate->entry).taxon;
}

static bool has_several_species(const ht_record_forms *record, ht_range candidates) {
    for (size_t i = candidates.start + 1; i < candidates.end; i++) {
        if (taxon_of(&record->candidates.items[i]) != taxon_of(&record->candidates.items[i - 1])) {
            return true;
        }
    }
    return false;
}

/* The record's words are read only if there is a choice. */
static void score_species(ht_record_forms *record) {
    ht_species_counts counts;
    bool counted = false;
    for (size_t i = 0; i < record->forms.count; i++) {
        const ht_form *form = &record->forms.items[i];
        if (!has_several_species(record, form->candidates)) {
            continue;
        }
        if (!counted) {
            ht_count_species(record->document, &counts);
            counted = true;
        }
        for (size_t j = form->candidates.start; j < form->candidates.end; j++) {
            ht_link_candidate *candidate = &record->candidates.items[j];
            uint32_t taxon = taxon_of(candidate);
            candidate->score += OF_MAIN_SPECIES * ht_species_share(&counts, taxon);
            candidate->score += taxon != 0 && taxon == form->taxon ? OF_NAMED_SPECIES : 0;
        }
    }
}

bool ht_choose_in_context(ht_record_forms *record) {
    if (record->candidates.count == 0) {
        return true;
    }
    score_species(record);
    /* The first round has only the qualifiers to go by. */
    for (int round = 0; round <= ROUNDS; round++) {
        ht_map map = {0};
        for (size_t i = 0; round > 0 && i < record->forms.count; i++) {
            if (!gather_evidence(record, &record->forms.items[i], &map)) {
                free(map.slots);
                return false;
            }
        }
        for (size_t i = 0; i < record->forms.count; i++) {
            score_context(record, &record->forms.items[i], &map);
        }
        free(map.slots);
    }
    for (size_t i = 0; i < record->forms.count; i++) {
        const ht_form *form = &record->forms.items[i];
        if (!is_doubtful(record, form)) {
            ht_choose_candidates(record->candidates.items + form->candidates.start,
                                 form->candidates.end - form->candidates.start, false);
        }
        choose_watched(record, form);
    }
    return true;
}
