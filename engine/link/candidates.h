/* The entries that a name may stand for, and the choice among them. */
#ifndef HT_ENGINE_LINK_CANDIDATES_H
#define HT_ENGINE_LINK_CANDIDATES_H

#include "engine/base/array.h"
#include "engine/link/dictionary.h"
#include "engine/link/types.h"

typedef struct {
    const ht_index *index;
    uint32_t entry;
    const char *id, *matched, *method;
    float score;   /* The logarithm of how likely it is, up to a constant. */
    float context; /* What the record's other mentions add to that. */
    unsigned part; /* Which of the things that the name stands for: "BRCA1/2" has two. */
    bool chosen;
} ht_link_candidate;

typedef HT_ARRAY(ht_link_candidate) ht_link_candidates;

/* One name's search in one dictionary. */
typedef struct {
    const ht_dictionary *dictionary;
    const ht_index *aliases; /* May be NULL. */
    const char *type;
    ht_family family;
    ht_link_candidates *found; /* It appends to these, from `first` on. */
    size_t first;
    unsigned part;      /* What new candidates get. */
    float repeat_bonus; /* What an id gains each time that another name leads to it. */
    bool out_of_memory;
} ht_search;

static inline bool ht_search_has_found(const ht_search *search) {
    return search->found->count > search->first;
}

/* Takes a name of one of the dictionary's indexes or of the aliases, if its entry may link the search's type. An alias
 * gives those of its ids that the dictionary has. An id is kept once, with its best score. */
void ht_search_add(ht_search *search, const ht_index *index, uint32_t name, const char *method, float score);

/* The same for the entries that have an id. Returns whether there is one. */
bool ht_search_add_id(ht_search *search, ht_string id, const char *matched, const char *method, float score);

/* Whether two ids have the same part before the colon, or both have none. */
bool ht_same_vocabulary(const char *id, const char *other);

/* Marks the best of each vocabulary as chosen. If several are equally good, marks all or none of them. */
void ht_choose_candidates(ht_link_candidate *candidates, size_t count, bool all_ties);

#endif
